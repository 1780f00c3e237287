# A tiny LesionNet from random weights, for phantoms.
_base_ = "../lesionnet_busi.py"

model = dict(
    backbone=dict(img_size=112, embed_dim=48, out_indices=[1], frozen_blocks=0, init_cfg=None),
    head=dict(in_channels=[48], widths=[8, 16, 16, 32]),
    sizes=[112],
    close_up_sizes=[56],
    presence_cut=0.0,
    test_cfg=dict(sizes=[112, 112], close_up_size=56, quick_size=112, box_sizes=[56]),
)

square = dict(type="mmseg.GreySquare", size=112)
load = [dict(type="LoadImageFromFile"), dict(type="mmseg.LoadLesionMask"), square]
train_pipeline = [
    dict(type="mmseg.Cached", transforms=load),
    dict(type="mmseg.RandomView", size=112, zoom=(0.9, 1.2)),
    _base_.pack,
]
test_pipeline = [dict(type="LoadImageFromFile"), square, _base_.pack]
train_dataloader = dict(
    batch_size=4, num_workers=0, persistent_workers=False, dataset=dict(pipeline=train_pipeline)
)
val_dataloader = test_dataloader = dict(dataset=dict(pipeline=test_pipeline))

train_cfg = dict(max_epochs=25)
optim_wrapper = dict(optimizer=dict(lr=5e-3), paramwise_cfg=None)
default_hooks = dict(logger=dict(interval=50))
