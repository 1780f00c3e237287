# UCapsNet, stage 2: the capsule classifier, on the masks of stage 1.
_base_ = ["_base_/busi.py", "_base_/runtime.py"]
default_scope = "mmpretrain"

model = dict(
    type="ImageClassifier",
    data_preprocessor=dict(
        type="ClsDataPreprocessor",
        mean=[123.675, 116.28, 103.53],
        std=[58.395, 57.12, 57.375],
        to_rgb=True,
    ),
    backbone=dict(
        type="DenseNetTrunk",
        depths=[4],
        init_cfg=dict(type="StrictPretrained", checkpoint="hf://timm/densenet121.tv_in1k"),
    ),
    head=dict(
        type="CapsuleHead",
        in_channels=192,
        feature_size=32,
        routing="dense",
        rounds=3,
        loss=dict(type="MarginLoss", upper=0.9, lower=0.1, absent_weight=0.5),
    ),
)

load = [
    dict(type="LoadImageFromFile"),
    dict(type="mmpretrain.LoadLesionMask"),
    dict(type="mmpretrain.LesionInput", kind="mask", size=128),
]
pack = dict(type="mmpretrain.PackInputs", meta_keys=["img_path", "sample_idx", "lesion_found"])
# masks=None is the folder that `mmbus masks` writes by default.
train_dataloader = dict(
    batch_size=25,
    dataset=dict(
        type="MaskedScanDataset",
        masks=None,
        pipeline=[dict(type="mmpretrain.Cached", transforms=load), pack],
    ),
)
val_dataloader = dict(
    batch_size=25, dataset=dict(type="MaskedScanDataset", masks=None, pipeline=[*load, pack])
)
test_dataloader = val_dataloader
val_evaluator = dict(type="DiagnosisMetric")
test_evaluator = val_evaluator

train_cfg = dict(type="EpochBasedTrainLoop", max_epochs=50, val_interval=1)
# The paper prints lr=5e-3, at which the loss does not fall (docs/results.md).
optim_wrapper = dict(type="OptimWrapper", optimizer=dict(type="FusedAdam", lr=1e-4, eps=1e-7))
auto_scale_lr = dict(enable=False, base_batch_size=25)

default_hooks = dict(
    checkpoint=dict(save_best="accuracy"), visualization=dict(type="VisualizationHook")
)
visualizer = dict(type="UniversalVisualizer", vis_backends=[dict(type="LocalVisBackend")])
