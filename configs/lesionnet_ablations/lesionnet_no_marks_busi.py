# No callipers or text are painted on.
_base_ = "../lesionnet_busi.py"

_base_.train_dataloader.dataset.pipeline[2].prob = 0
