# No other scanners are mimicked.
_base_ = "../lesionnet_busi.py"

_base_.train_dataloader.dataset.pipeline[5].update(prob=0, shadows=0, fade=0)
