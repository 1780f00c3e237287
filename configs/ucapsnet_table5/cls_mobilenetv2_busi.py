_base_ = "cls_resnet50_busi.py"

model = dict(
    backbone=dict(
        name="mobilenetv2_100", init_cfg=dict(checkpoint="hf://timm/mobilenetv2_100.ra_in1k")
    ),
    head=dict(in_channels=1280),
)
