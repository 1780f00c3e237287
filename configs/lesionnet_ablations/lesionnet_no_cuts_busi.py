# No normal scans are made from lesion scans.
_base_ = "../lesionnet_busi.py"

_base_.train_dataloader.dataset.pipeline[1].prob = 0
