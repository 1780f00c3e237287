# ResNet-50 alone: proposals from its third stage, and its fourth as the RoI head.
_base_ = "../_base_/faster_rcnn.py"

model = dict(
    backbone=dict(
        _base_.resnet50, num_stages=3, strides=(1, 2, 2), dilations=(1, 1, 1), out_indices=(2,)
    ),
    rpn_head=dict(
        in_channels=1024,
        feat_channels=1024,
        anchor_generator=dict(scales=[1.5, 2.5, 4, 6, 10, 16], strides=[16]),
    ),
    roi_head=dict(
        shared_head=dict(
            type="ResLayer", depth=50, stage=3, norm_eval=False, init_cfg=_base_.resnet50.init_cfg
        ),
        bbox_roi_extractor=dict(
            roi_layer=dict(output_size=14), out_channels=1024, featmap_strides=[16]
        ),
        bbox_head=dict(
            _delete_=True,
            type="BBoxHead",
            with_avg_pool=True,
            in_channels=2048,
            num_classes=2,
            loss_bbox=dict(type="SmoothL1Loss", beta=1.0),
        ),
    ),
)
