# Stage 2 sees the scan, blackened outside the mask.
_base_ = "../ucapsnet_cls_busi.py"

_base_.train_dataloader.dataset.pipeline[0].transforms[2].kind = "masked"
_base_.val_dataloader.dataset.pipeline[2].kind = "masked"
_base_.test_dataloader.dataset.pipeline[2].kind = "masked"
