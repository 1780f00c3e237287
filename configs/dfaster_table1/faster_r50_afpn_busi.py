_base_ = "../_base_/faster_rcnn.py"

model = dict(backbone=_base_.resnet50, neck=_base_.resnet_afpn)
