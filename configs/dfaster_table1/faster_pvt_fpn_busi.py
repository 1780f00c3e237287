_base_ = "../_base_/faster_rcnn.py"

model = dict(backbone=_base_.pvt_large, neck=_base_.pvt_fpn)
