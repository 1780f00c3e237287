# mmdet's DETR with its own optimiser, on an ImageNet ResNet-50.
_base_ = ["../_base_/detection.py", "../_base_/parts.py"]

attention = dict(embed_dims=256, num_heads=8, dropout=0.1, batch_first=True)
layer = dict(
    self_attn_cfg=attention, ffn_cfg=dict(embed_dims=256, feedforward_channels=2048, ffn_drop=0.1)
)
model = dict(
    type="DETR",
    num_queries=100,
    data_preprocessor=dict(type="ScanDetPreprocessor", bgr_to_rgb=True),
    backbone=dict(_base_.resnet50, out_indices=(3,)),
    neck=dict(
        type="ChannelMapper", in_channels=[2048], out_channels=256, kernel_size=1, act_cfg=None
    ),
    encoder=dict(num_layers=6, layer_cfg=layer),
    decoder=dict(num_layers=6, layer_cfg=dict(layer, cross_attn_cfg=attention)),
    positional_encoding=dict(num_feats=128, normalize=True),
    bbox_head=dict(
        type="DETRHead",
        num_classes=2,
        loss_cls=dict(type="CrossEntropyLoss", bg_cls_weight=0.1, class_weight=1.0),
    ),
    train_cfg=dict(
        assigner=dict(
            type="HungarianAssigner",
            match_costs=[
                dict(type="ClassificationCost", weight=1.0),
                dict(type="BBoxL1Cost", weight=5.0, box_format="xywh"),
                dict(type="IoUCost", iou_mode="giou", weight=2.0),
            ],
        )
    ),
    test_cfg=dict(max_per_img=100),
)
optim_wrapper = dict(
    optimizer=dict(type="AdamW", lr=1e-4, weight_decay=1e-4),
    clip_grad=dict(max_norm=0.1),
    paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.1))),
)
