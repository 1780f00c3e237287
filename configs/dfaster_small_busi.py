# A reduced D-Faster R-CNN for a CPU: ResNet-18 beside a half-width PVT-Tiny that starts from
# random weights, narrower necks and heads, fewer proposals, and 256 pixels.
_base_ = "dfaster_busi.py"

width = 96
model = dict(
    backbone=dict(
        first=dict(depth=18, init_cfg=dict(checkpoint="hf://timm/resnet18.a1_in1k")),
        second=dict(embed_dims=32, num_layers=[2, 2, 2, 2], mlp_ratios=[4] * 4, init_cfg=None),
    ),
    neck=dict(
        first=dict(
            in_channels=[64, 128, 256, 512],
            widths=[16, 32, 64, 128],
            num_blocks=1,
            out_channels=width,
        ),
        second=dict(in_channels=[32, 64, 160, 256], out_channels=32),
        out_channels=width,
    ),
    rpn_head=dict(in_channels=width, feat_channels=width),
    roi_head=dict(
        bbox_roi_extractor=dict(out_channels=width),
        bbox_head=dict(in_channels=width, fc_out_channels=512),
    ),
    train_cfg=dict(
        rpn_proposal=dict(nms_pre=300, max_per_img=300), rcnn=dict(sampler=dict(num=96))
    ),
    test_cfg=dict(rpn=dict(nms_pre=200, max_per_img=150)),
)

for step in [*_base_.train_pipeline, *_base_.test_pipeline]:
    if step["type"] == "mmdet.Resize":
        step["scale"] = (256, 256)
del step
train_dataloader = dict(
    num_workers=0, persistent_workers=False, dataset=dict(pipeline=_base_.train_pipeline)
)
val_dataloader = test_dataloader = dict(dataset=dict(pipeline=_base_.test_pipeline))

train_cfg = dict(val_interval=2)
param_scheduler = [
    dict(type="LinearLR", start_factor=0.01, by_epoch=False, end=100),
    dict(type="CosineAnnealingLR", eta_min_ratio=0.02),
]
