_base_ = "cls_resnet50_busi.py"

model = dict(
    backbone=dict(
        name="legacy_xception", init_cfg=dict(checkpoint="hf://timm/legacy_xception.tf_in1k")
    ),
    head=dict(in_channels=2048),
)
