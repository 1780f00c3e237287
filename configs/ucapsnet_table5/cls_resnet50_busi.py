# A pretrained CNN with a linear head, on the capsule classifier's input.
_base_ = "../ucapsnet_cls_busi.py"

model = dict(
    backbone=dict(
        _delete_=True,
        type="TimmBackbone",
        name="resnet50",
        pyramid=False,
        init_cfg=dict(type="StrictPretrained", checkpoint="hf://timm/resnet50.a1_in1k"),
    ),
    neck=dict(type="GlobalAveragePooling"),
    head=dict(_delete_=True, type="LinearClsHead", num_classes=2, in_channels=2048),
)
