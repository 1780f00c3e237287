_base_ = "cls_resnet50_busi.py"

model = dict(
    backbone=dict(name="densenet121", init_cfg=dict(checkpoint="hf://timm/densenet121.tv_in1k")),
    head=dict(in_channels=1024),
)
