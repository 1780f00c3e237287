# A tiny U-Net from random weights, for the demo's phantoms.
_base_ = "../ucapsnet_seg_busi.py"

model = dict(
    backbone=dict(base_channels=8, num_blocks=4),
    decode_head=dict(in_channels=[8, 16, 32, 64], norm_cfg=dict(type="BN")),
)

for step in [*_base_.train_pipeline, *_base_.test_pipeline]:
    for inner in step.get("transforms", [step]):
        if inner["type"] == "Resize":
            inner["scale"] = (96, 96)
del step, inner
train_dataloader = dict(batch_size=4, num_workers=0, dataset=dict(pipeline=_base_.train_pipeline))
val_dataloader = test_dataloader = dict(dataset=dict(pipeline=_base_.test_pipeline))

train_cfg = dict(max_epochs=8, val_interval=4)
optim_wrapper = dict(optimizer=dict(lr=5e-3))
default_hooks = dict(logger=dict(interval=50))
