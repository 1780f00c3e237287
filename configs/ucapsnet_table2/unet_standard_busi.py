# The standard U-Net: 16 filters first, and no dropout.
_base_ = "../ucapsnet_seg_busi.py"

model = dict(
    backbone=dict(base_channels=16),
    decode_head=dict(in_channels=[16, 32, 64, 128, 256], dropout_ratio=0.0),
)
