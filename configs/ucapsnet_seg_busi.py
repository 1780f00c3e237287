# UCapsNet, stage 1: the enhanced U-Net.
_base_ = ["_base_/busi.py", "_base_/runtime.py"]
default_scope = "mmseg"

model = dict(
    type="EncoderDecoder",
    data_preprocessor=dict(
        type="ScanSegPreprocessor", bgr_to_rgb=True, size_divisor=32, channels_last=True
    ),
    backbone=dict(type="UNetEncoder", base_channels=64),
    decode_head=dict(
        type="EnhancedUNetHead",
        in_channels=[64, 128, 256, 512, 1024],
        dropout_ratio=0.1,
        threshold=0.5,
        loss_decode=[dict(type="CrossEntropyLoss", use_sigmoid=True), dict(type="LesionDiceLoss")],
    ),
    test_cfg=dict(mode="whole"),
)

resize = dict(type="Resize", scale=(256, 256), keep_ratio=False, interpolation="area")
load = [dict(type="LoadImageFromFile"), dict(type="mmseg.LoadLesionMask"), resize]
train_pipeline = [dict(type="mmseg.Cached", transforms=load), dict(type="mmseg.PackSegInputs")]
test_pipeline = [dict(type="LoadImageFromFile"), resize, dict(type="mmseg.PackSegInputs")]
train_dataloader = dict(
    batch_size=25, dataset=dict(type="SegScanDataset", normals=True, pipeline=train_pipeline)
)
val_dataloader = dict(dataset=dict(type="SegScanDataset", pipeline=test_pipeline))
test_dataloader = val_dataloader
val_evaluator = dict(type="SegmentationMetric")
test_evaluator = val_evaluator

train_cfg = dict(type="EpochBasedTrainLoop", max_epochs=50, val_interval=1)
# The paper prints lr=1e-5, which is clearly worse on validation (docs/results.md).
optim_wrapper = dict(type="OptimWrapper", optimizer=dict(type="FusedAdam", lr=1e-4))
auto_scale_lr = dict(enable=False, base_batch_size=25)

default_hooks = dict(
    checkpoint=dict(save_best="dice"), visualization=dict(type="SegVisualizationHook")
)
visualizer = dict(type="SegLocalVisualizer", vis_backends=[dict(type="LocalVisBackend")])
