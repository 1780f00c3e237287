# A reduced stage 1 for a CPU: the same head, narrower and with batch norms, on an ImageNet
# ResNet-18, at 192 pixels and with augmentation.
_base_ = "ucapsnet_seg_busi.py"

model = dict(
    backbone=dict(
        _delete_=True,
        type="TimmBackbone",
        name="resnet18",
        init_cfg=dict(type="StrictPretrained", checkpoint="hf://timm/resnet18.a1_in1k"),
    ),
    decode_head=dict(
        in_channels=[64, 64, 128, 256, 512], widths=[16, 32, 64, 128], norm_cfg=dict(type="BN")
    ),
)

size = (192, 192)
train_pipeline = [
    dict(type="mmseg.Cached", transforms=_base_.load),
    dict(type="RandomResize", scale=size, ratio_range=(1.0, 1.3), keep_ratio=False),
    dict(type="mmseg.RandomCrop", crop_size=size),
    dict(type="mmseg.RandomRotate", prob=0.5, degree=15, seg_pad_val=0),
    dict(type="RandomFlip", prob=0.5),
    dict(type="mmseg.PhotoMetricDistortion", brightness_delta=20, contrast_range=(0.7, 1.3)),
    dict(type="mmseg.PackSegInputs"),
]
test_pipeline = [
    dict(step, scale=size) if step["type"] == "Resize" else step for step in _base_.test_pipeline
]
train_dataloader = dict(
    batch_size=8, num_workers=0, persistent_workers=False, dataset=dict(pipeline=train_pipeline)
)
val_dataloader = dict(dataset=dict(pipeline=test_pipeline))
test_dataloader = val_dataloader

train_cfg = dict(max_epochs=30, val_interval=2)
optim_wrapper = dict(optimizer=dict(lr=1e-3))
param_scheduler = [dict(type="CosineAnnealingLR", eta_min_ratio=0.02)]
auto_scale_lr = dict(base_batch_size=8)
