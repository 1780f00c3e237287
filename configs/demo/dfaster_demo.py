# A tiny D-Faster R-CNN from random weights, for the demo's phantoms.
_base_ = "../dfaster_small_busi.py"

width = 32
model = dict(
    backbone=dict(
        first=dict(base_channels=16, init_cfg=None),
        second=dict(embed_dims=8, num_layers=[1, 1, 1, 1]),
    ),
    neck=dict(
        first=dict(in_channels=[16, 32, 64, 128], widths=[16, 16, 32, 32], out_channels=width),
        second=dict(in_channels=[8, 16, 40, 64], out_channels=16),
        out_channels=width,
    ),
    rpn_head=dict(in_channels=width, feat_channels=width),
    roi_head=dict(
        bbox_roi_extractor=dict(out_channels=width),
        bbox_head=dict(in_channels=width, fc_out_channels=128),
    ),
    train_cfg=dict(
        rpn_proposal=dict(nms_pre=100, max_per_img=100), rcnn=dict(sampler=dict(num=48))
    ),
    test_cfg=dict(rpn=dict(nms_pre=100, max_per_img=50)),
)

for step in [*_base_.train_pipeline, *_base_.test_pipeline]:
    if step["type"] == "mmdet.Resize":
        step["scale"] = (128, 128)
del step
train_dataloader = dict(dataset=dict(pipeline=_base_.train_pipeline))
val_dataloader = test_dataloader = dict(dataset=dict(pipeline=_base_.test_pipeline))

train_cfg = dict(max_epochs=12, val_interval=4)
optim_wrapper = dict(optimizer=dict(lr=2e-3))
default_hooks = dict(logger=dict(interval=50))
