# D-Faster R-CNN: ResNet-50 with AFPN beside PVT-Large with FPN, fused level by level.
_base_ = "_base_/faster_rcnn.py"

model = dict(
    backbone=dict(type="DualBackbone", first=_base_.resnet50, second=_base_.pvt_large),
    neck=dict(type="ConcatFuse", first=_base_.resnet_afpn, second=_base_.pvt_fpn, out_channels=256),
)
