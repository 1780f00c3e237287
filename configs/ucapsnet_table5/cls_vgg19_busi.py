_base_ = "cls_resnet50_busi.py"

model = dict(
    backbone=dict(name="vgg19", init_cfg=dict(checkpoint="hf://timm/vgg19.tv_in1k")),
    head=dict(in_channels=512),
)
