# No training on close-ups.
_base_ = "../lesionnet_busi.py"

_base_.train_dataloader.dataset.pipeline[3].prob = 0
