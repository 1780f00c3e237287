# The full-size D-Faster R-CNN, in the time that a CPU allows, and with PVT from random weights.
_base_ = "../dfaster_busi.py"

model = dict(
    backbone=dict(second=dict(init_cfg=None)),
    neck=dict(
        first=dict(zero_init_residual=True),
        # At FPN's usual gain, a random PVT's features are about seven times the ResNet's in size.
        second=dict(init_cfg=dict(type="Xavier", layer="Conv2d", distribution="uniform", gain=0.2)),
    ),
)

train_cfg = dict(max_epochs=6, val_interval=2)
param_scheduler = [
    dict(type="LinearLR", start_factor=0.01, by_epoch=False, end=100),
    dict(type="CosineAnnealingLR", eta_min_ratio=0.02, convert_to_iter_based=True),
]
