# The U-Net decoder on D-Faster R-CNN's two backbones and their necks.
_base_ = ["../ucapsnet_seg_busi.py", "../_base_/parts.py"]

model = dict(
    backbone=dict(
        _delete_=True, type="DualBackbone", first=_base_.resnet50, second=_base_.pvt_large
    ),
    neck=dict(type="ConcatFuse", first=_base_.resnet_afpn, second=_base_.pvt_fpn, out_channels=256),
    decode_head=dict(in_channels=[256] * 5, widths=[64, 128, 256, 256]),
)
