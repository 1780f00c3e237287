# An ImageNet ResNet-18 in place of DINOv2.
_base_ = "../lesionnet_busi.py"

model = dict(
    backbone=dict(
        _delete_=True,
        type="TimmBackbone",
        name="resnet18",
        out_indices=[3, 4],
        init_cfg=dict(type="StrictPretrained", checkpoint="hf://timm/resnet18.a1_in1k"),
    ),
    head=dict(in_channels=[256, 512]),
)
optim_wrapper = dict(paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.25))))
