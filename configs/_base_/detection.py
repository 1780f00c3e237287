# The D-Faster R-CNN paper's data, augmentation and schedule, without a model.
_base_ = ["busi.py", "runtime.py"]
default_scope = "mmdet"

train_pipeline = [
    dict(type="LoadImageFromFile"),
    dict(type="mmdet.LoadAnnotations"),
    dict(
        type="mmdet.RandomCrop",
        crop_type="relative_range",
        crop_size=(0.8, 0.8),
        allow_negative_crop=True,
    ),
    dict(type="mmdet.Resize", scale=(384, 384), keep_ratio=True),
    dict(
        type="mmdet.RandomAffine",
        max_rotate_degree=4,
        max_translate_ratio=0.05,
        scaling_ratio_range=(0.85, 1.1),
        max_shear_degree=2,
        border_val=(0, 0, 0),
    ),
    dict(type="mmdet.FilterAnnotations", min_gt_bbox_wh=(4, 4), keep_empty=False),
    dict(type="mmdet.RandomFlip", prob=0.75, direction=["horizontal", "vertical", "diagonal"]),
    dict(type="mmdet.GaussianNoise", max_std=10, prob=0.5),
    dict(type="mmdet.PackDetInputs"),
]
test_pipeline = [
    dict(type="LoadImageFromFile"),
    dict(type="mmdet.Resize", scale=(384, 384), keep_ratio=True),
    dict(type="mmdet.LoadAnnotations"),
    dict(type="mmdet.PackDetInputs"),
]
# The paper trains on lesion images. normals=True adds the others.
train_dataloader = dict(batch_size=4, dataset=dict(normals=False, pipeline=train_pipeline))
val_dataloader = dict(dataset=dict(normals=False, pipeline=test_pipeline))
test_dataloader = dict(dataset=dict(pipeline=test_pipeline))
val_evaluator = dict(type="DetectionMetric")
test_evaluator = val_evaluator

train_cfg = dict(type="EpochBasedTrainLoop", max_epochs=30, val_interval=1)
# The paper prints lr=1e-3, which is clearly worse on validation (docs/results.md).
optim_wrapper = dict(
    type="OptimWrapper", optimizer=dict(type="FusedAdam", lr=2e-4), clip_grad=dict(max_norm=10)
)
param_scheduler = [
    dict(type="LinearLR", start_factor=0.01, by_epoch=False, end=200),
    dict(type="StepLR", step_size=5, gamma=0.9),
]
auto_scale_lr = dict(enable=False, base_batch_size=4)

default_hooks = dict(
    checkpoint=dict(save_best="ap"), visualization=dict(type="DetVisualizationHook")
)
visualizer = dict(type="DetLocalVisualizer", vis_backends=[dict(type="LocalVisBackend")])
