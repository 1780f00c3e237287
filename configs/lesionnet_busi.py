# LesionNet: one network for each lesion's mask, box and diagnosis, on DINOv2-small.
_base_ = ["_base_/busi.py", "_base_/runtime.py"]
default_scope = "mmseg"

size = 448  # each look resizes or crops a square of this side
model = dict(
    type="ZoomLesionNet",
    data_preprocessor=dict(type="ScanSegPreprocessor", mean=[0.0], std=[1.0], size_divisor=1),
    backbone=dict(
        type="AnySizeViT",
        name="vit_small_patch14_dinov2",
        img_size=224,
        out_indices=[2, 5, 8, 10],
        frozen_blocks=4,
        init_cfg=dict(
            type="StrictPretrained", checkpoint="hf://timm/vit_small_patch14_dinov2.lvd142m"
        ),
    ),
    head=dict(
        type="LesionHead",
        in_channels=[384] * 4,
        image_channels=3,
        norm_cfg=dict(type="GN", num_groups=4),
    ),
    sizes=[168, 224],
    close_up_sizes=[112, 112, 168],
    presence_cut=-2.0,
    test_cfg=dict(sizes=[224, 168], close_up_size=112, quick_size=168, box_sizes=[168, 168]),
)

load = [
    dict(type="LoadImageFromFile"),
    dict(type="mmseg.LoadLesionMask"),
    dict(type="mmseg.GreySquare", size=size),
]
pack = dict(type="mmseg.PackSegInputs", meta_keys=["img_path", "ori_shape", "img_shape", "label"])
train_pipeline = [
    dict(type="mmseg.Cached", transforms=load),
    dict(type="mmseg.RandomMarks", prob=0.2),
    dict(type="mmseg.RandomView", size=size, zoom=(0.8, 1.6)),
    dict(type="mmseg.RandomScanner", prob=0.5, shadows=0.2, fade=0.2),
    pack,
]
test_pipeline = [dict(type="LoadImageFromFile"), dict(type="mmseg.GreySquare", size=size), pack]
train_dataloader = dict(
    batch_size=8,
    drop_last=True,
    dataset=dict(type="SegScanDataset", pipeline=train_pipeline),
)
val_dataloader = dict(dataset=dict(type="SegScanDataset", pipeline=test_pipeline))
test_dataloader = val_dataloader
val_evaluator = [
    dict(type="DetectionMetric"),
    dict(type="SegmentationMetric"),
    dict(type="DiagnosisMetric", sensitivity=0.9, cancers_unmarked=0.02),
]
test_evaluator = val_evaluator

train_cfg = dict(type="EpochBasedTrainLoop", max_epochs=24, val_interval=24)
# The encoder learns more slowly than the head, and its early blocks most slowly.
rates = {f"backbone.model.blocks.{i}.": dict(lr_mult=0.035 * 0.85 ** (10 - i)) for i in range(11)}
optim_wrapper = dict(
    type="OptimWrapper",
    optimizer=dict(type="FusedAdamW", lr=2e-3, weight_decay=0.05),
    paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.0054), **rates)),
    clip_grad=dict(max_norm=1),
)
param_scheduler = [
    dict(type="LinearLR", start_factor=0.01, by_epoch=False, end=60),
    dict(type="CosineAnnealingLR", eta_min_ratio=0.01, convert_to_iter_based=True),
]
auto_scale_lr = dict(enable=False, base_batch_size=8)

default_hooks = dict(
    calibration=dict(type="CalibrationHook"), visualization=dict(type="SegVisualizationHook")
)
visualizer = dict(type="SegLocalVisualizer", vis_backends=[dict(type="LocalVisBackend")])
