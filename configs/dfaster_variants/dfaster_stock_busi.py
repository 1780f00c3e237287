# The same model on mmdet's own modules, for settings that the faster ones lack.
_base_ = "../dfaster_busi.py"

model = dict(
    backbone=dict(second=dict(type="PVT")),
    rpn_head=dict(type="RPNHead"),
    roi_head=dict(
        type="StandardRoIHead",
        bbox_roi_extractor=dict(type="SingleRoIExtractor"),
        bbox_head=dict(type="Shared2FCBBoxHead"),
    ),
)
