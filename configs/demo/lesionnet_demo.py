# A tiny LesionNet from random weights, for phantoms.
_base_ = "../lesionnet_busi.py"

size = 84
model = dict(
    backbone=dict(img_size=size, embed_dim=48, out_indices=[1], frozen_blocks=0, init_cfg=None),
    head=dict(in_channels=[48], widths=[8, 16, 16, 32], bar=None),
)

_base_.train_pipeline[0].transforms[2].size = 112
_base_.train_pipeline[4].update(size=size, zoom=(0.9, 1.2))
_base_.test_pipeline[1].size = size
train_pipeline = [_base_.train_pipeline[0], _base_.train_pipeline[4], _base_.train_pipeline[-1]]
train_dataloader = dict(batch_size=4, dataset=dict(pipeline=train_pipeline))
val_dataloader = test_dataloader = dict(dataset=dict(pipeline=_base_.test_pipeline))

train_cfg = dict(max_epochs=20)
optim_wrapper = dict(optimizer=dict(lr=5e-3), paramwise_cfg=None)
default_hooks = dict(logger=dict(interval=50))
