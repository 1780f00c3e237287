# mmdet's own Mask R-CNN with ResNet-50 and FPN, on the detectors' schedule.
_base_ = "dfaster_table1/faster_r50_fpn_busi.py"

model = dict(
    type="MaskRCNN",
    rpn_head=dict(type="RPNHead"),
    roi_head=dict(
        type="StandardRoIHead",
        bbox_roi_extractor=dict(type="SingleRoIExtractor"),
        bbox_head=dict(type="Shared2FCBBoxHead"),
        mask_roi_extractor=dict(
            type="SingleRoIExtractor",
            roi_layer=dict(type="RoIAlign", output_size=14, sampling_ratio=2),
            out_channels=256,
            featmap_strides=[4, 8, 16, 32],
        ),
        mask_head=dict(type="FCNMaskHead", in_channels=256, conv_out_channels=256, num_classes=2),
    ),
    train_cfg=dict(rcnn=dict(mask_size=28)),
    test_cfg=dict(rcnn=dict(mask_thr_binary=0.5)),
)
# mmdet's RandomAffine and test-time augmentation take no masks.
train_pipeline = [
    dict(step, with_mask=True) if step["type"] == "mmdet.LoadAnnotations" else step
    for step in _base_.train_pipeline
    if step["type"] != "mmdet.RandomAffine"
]
tta_model = None
train_dataloader = dict(dataset=dict(pipeline=train_pipeline))
val_evaluator = [dict(type="DetectionMetric"), dict(type="SegmentationMetric")]
test_evaluator = val_evaluator
