auto_scale_lr = dict(base_batch_size=4, enable=False)
custom_imports = dict(imports=[
    'mmbus.plugin',
])
default_hooks = dict(
    checkpoint=dict(save_best='ap', type='RunCheckpointHook'),
    epoch_seed=dict(type='EpochSeedHook'),
    finite_loss=dict(type='FiniteLossHook'),
    loading=dict(type='LoadingHook'),
    logger=dict(interval=5, type='LoggerHook'),
    memory=dict(type='KeepMemoryHook'),
    normalisation=dict(type='NormalisationHook'),
    param_scheduler=dict(type='ParamSchedulerHook'),
    provenance=dict(allow_seen=False, type='ProvenanceHook'),
    sampler_seed=dict(type='DistSamplerSeedHook'),
    threshold=dict(type='ThresholdHook'),
    timer=dict(type='IterTimerHook'),
    visualization=dict(type='DetVisualizationHook'))
default_scope = 'mmdet'
env_cfg = dict(
    cudnn_benchmark=False,
    dist_cfg=dict(backend='nccl'),
    mp_cfg=dict(mp_start_method='fork', opencv_num_threads=0))
log_level = 'INFO'
log_processor = dict(by_epoch=True, window_size=20)
model = dict(
    backbone=dict(
        first=dict(
            base_channels=4,
            depth=18,
            frozen_stages=-1,
            init_cfg=None,
            norm_eval=False,
            type='mmdet.ResNet'),
        second=dict(
            embed_dims=4,
            init_cfg=None,
            mlp_ratios=[
                4,
                4,
                4,
                4,
            ],
            num_layers=[
                1,
                1,
                1,
                1,
            ],
            pretrain_img_size=128,
            type='FusedPVT'),
        type='DualBackbone'),
    data_preprocessor=dict(
        bgr_to_rgb=True,
        channels_last=True,
        pad_size_divisor=32,
        type='ScanDetPreprocessor'),
    neck=dict(
        first=dict(
            in_channels=[
                4,
                8,
                16,
                32,
            ],
            num_blocks=1,
            num_outs=5,
            out_channels=16,
            type='AFPN',
            widths=[
                8,
                8,
                8,
                8,
            ]),
        out_channels=16,
        second=dict(
            in_channels=[
                4,
                8,
                20,
                32,
            ],
            num_outs=5,
            out_channels=8,
            type='PooledFPN'),
        type='ConcatFuse'),
    roi_head=dict(
        bbox_head=dict(
            bbox_coder=dict(
                target_stds=[
                    0.1,
                    0.1,
                    0.2,
                    0.2,
                ], type='DeltaXYWHBBoxCoder'),
            fc_out_channels=48,
            in_channels=16,
            loss_bbox=dict(beta=1.0, loss_weight=1.0, type='SmoothL1Loss'),
            loss_cls=dict(type='CrossEntropyLoss'),
            num_classes=2,
            roi_feat_size=7,
            type='WindowBBoxHead'),
        bbox_roi_extractor=dict(
            featmap_strides=[
                4,
                8,
                16,
                32,
            ],
            out_channels=16,
            roi_layer=dict(output_size=7, sampling_ratio=2, type='RoIAlign'),
            type='GatherRoIExtractor'),
        type='BatchedRoIHead'),
    rpn_head=dict(
        anchor_generator=dict(
            ratios=[
                0.35,
                0.65,
                1.1,
            ],
            scales=[
                4,
                6,
            ],
            strides=[
                4,
                8,
                16,
                32,
                64,
            ],
            type='AnchorGenerator'),
        bbox_coder=dict(type='DeltaXYWHBBoxCoder'),
        feat_channels=16,
        in_channels=16,
        loss_bbox=dict(
            beta=0.1111111111111111, loss_weight=3.0, type='SmoothL1Loss'),
        loss_cls=dict(type='CrossEntropyLoss', use_sigmoid=True),
        type='SparseRPNHead'),
    test_cfg=dict(
        rcnn=dict(
            max_per_img=100,
            nms=dict(iou_threshold=0.5, type='nms'),
            score_thr=0.01),
        rpn=dict(
            max_per_img=50,
            min_bbox_size=0,
            nms=dict(iou_threshold=0.8, type='nms'),
            nms_pre=100)),
    train_cfg=dict(
        rcnn=dict(
            assigner=dict(
                match_low_quality=False,
                neg_iou_thr=0.5,
                pos_iou_thr=0.5,
                type='MaxIoUAssigner'),
            pos_weight=-1,
            sampler=dict(
                add_gt_as_proposals=True,
                num=48,
                pos_fraction=0.25,
                type='RandomSampler')),
        rpn=dict(
            allowed_border=-1,
            assigner=dict(
                min_pos_iou=0.3,
                neg_iou_thr=0.3,
                pos_iou_thr=0.7,
                type='MaxIoUAssigner'),
            pos_weight=-1,
            sampler=dict(
                add_gt_as_proposals=False,
                num=256,
                pos_fraction=0.5,
                type='RandomSampler')),
        rpn_proposal=dict(
            max_per_img=100,
            min_bbox_size=0,
            nms=dict(iou_threshold=0.8, type='nms'),
            nms_pre=100)),
    type='FasterRCNN')
optim_wrapper = dict(
    clip_grad=dict(max_norm=10),
    optimizer=dict(lr=0.004, type='FusedAdam'),
    type='OptimWrapper')
param_scheduler = [
    dict(by_epoch=False, end=10, start_factor=0.01, type='LinearLR'),
    dict(eta_min_ratio=0.02, type='CosineAnnealingLR'),
]
pvt_afpn = dict(
    in_channels=[
        64,
        128,
        320,
        512,
    ],
    num_outs=5,
    out_channels=256,
    type='AFPN',
    widths=[
        32,
        64,
        128,
        256,
    ])
pvt_fpn = dict(
    in_channels=[
        64,
        128,
        320,
        512,
    ],
    num_outs=5,
    out_channels=256,
    type='PooledFPN')
pvt_large = dict(
    init_cfg=dict(
        checkpoint=
        'https://github.com/whai362/PVT/releases/download/v2/pvt_large.pth',
        type='StrictPretrained'),
    num_layers=[
        3,
        8,
        27,
        3,
    ],
    type='FusedPVT')
randomness = dict(seed=0)
resnet50 = dict(
    depth=50,
    frozen_stages=-1,
    init_cfg=dict(
        checkpoint='hf://timm/resnet50.a1_in1k', type='StrictPretrained'),
    norm_eval=False,
    type='mmdet.ResNet')
resnet_afpn = dict(
    in_channels=[
        256,
        512,
        1024,
        2048,
    ],
    num_outs=5,
    out_channels=256,
    type='AFPN',
    widths=[
        32,
        64,
        128,
        256,
    ])
resnet_fpn = dict(
    in_channels=[
        256,
        512,
        1024,
        2048,
    ],
    num_outs=5,
    out_channels=256,
    type='PooledFPN')
test_cfg = dict(type='TestLoop')
test_dataloader = dict(
    batch_size=1,
    dataset=dict(
        data_root='data',
        fold=1,
        part='test',
        pipeline=[
            dict(type='LoadImageFromFile'),
            dict(keep_ratio=True, scale=(
                128,
                128,
            ), type='mmdet.Resize'),
            dict(type='mmdet.LoadAnnotations'),
            dict(type='mmdet.PackDetInputs'),
        ],
        type='ScanDataset'),
    num_workers=0,
    sampler=dict(shuffle=False, type='DefaultSampler'))
test_evaluator = dict(type='DetectionMetric')
test_pipeline = [
    dict(type='LoadImageFromFile'),
    dict(keep_ratio=True, scale=(
        128,
        128,
    ), type='mmdet.Resize'),
    dict(type='mmdet.LoadAnnotations'),
    dict(type='mmdet.PackDetInputs'),
]
train_cfg = dict(max_epochs=20, type='EpochBasedTrainLoop', val_interval=4)
train_dataloader = dict(
    batch_size=4,
    dataset=dict(
        data_root='data',
        fold=1,
        normals=False,
        part='train',
        pipeline=[
            dict(type='LoadImageFromFile'),
            dict(type='mmdet.LoadAnnotations'),
            dict(
                allow_negative_crop=True,
                crop_size=(
                    0.8,
                    0.8,
                ),
                crop_type='relative_range',
                type='mmdet.RandomCrop'),
            dict(keep_ratio=True, scale=(
                128,
                128,
            ), type='mmdet.Resize'),
            dict(
                border_val=(
                    0,
                    0,
                    0,
                ),
                max_rotate_degree=4,
                max_shear_degree=2,
                max_translate_ratio=0.05,
                scaling_ratio_range=(
                    0.85,
                    1.1,
                ),
                type='mmdet.RandomAffine'),
            dict(
                keep_empty=False,
                min_gt_bbox_wh=(
                    4,
                    4,
                ),
                type='mmdet.FilterAnnotations'),
            dict(
                direction=[
                    'horizontal',
                    'vertical',
                    'diagonal',
                ],
                prob=0.75,
                type='mmdet.RandomFlip'),
            dict(max_std=10, prob=0.5, type='mmdet.GaussianNoise'),
            dict(type='mmdet.PackDetInputs'),
        ],
        type='ScanDataset'),
    num_workers=0,
    sampler=dict(shuffle=True, type='DefaultSampler'))
train_pipeline = [
    dict(type='LoadImageFromFile'),
    dict(type='mmdet.LoadAnnotations'),
    dict(
        allow_negative_crop=True,
        crop_size=(
            0.8,
            0.8,
        ),
        crop_type='relative_range',
        type='mmdet.RandomCrop'),
    dict(keep_ratio=True, scale=(
        128,
        128,
    ), type='mmdet.Resize'),
    dict(
        border_val=(
            0,
            0,
            0,
        ),
        max_rotate_degree=4,
        max_shear_degree=2,
        max_translate_ratio=0.05,
        scaling_ratio_range=(
            0.85,
            1.1,
        ),
        type='mmdet.RandomAffine'),
    dict(
        keep_empty=False,
        min_gt_bbox_wh=(
            4,
            4,
        ),
        type='mmdet.FilterAnnotations'),
    dict(
        direction=[
            'horizontal',
            'vertical',
            'diagonal',
        ],
        prob=0.75,
        type='mmdet.RandomFlip'),
    dict(max_std=10, prob=0.5, type='mmdet.GaussianNoise'),
    dict(type='mmdet.PackDetInputs'),
]
tta_model = dict(
    tta_cfg=dict(max_per_img=100, nms=dict(iou_threshold=0.5, type='nms')),
    type='DetTTAModel')
val_cfg = dict(type='ValLoop')
val_dataloader = dict(
    batch_size=1,
    dataset=dict(
        data_root='data',
        fold=1,
        normals=False,
        part='val',
        pipeline=[
            dict(type='LoadImageFromFile'),
            dict(keep_ratio=True, scale=(
                128,
                128,
            ), type='mmdet.Resize'),
            dict(type='mmdet.LoadAnnotations'),
            dict(type='mmdet.PackDetInputs'),
        ],
        type='ScanDataset'),
    num_workers=0,
    sampler=dict(shuffle=False, type='DefaultSampler'))
val_evaluator = dict(type='DetectionMetric')
visualizer = dict(
    name='dfaster_demo_d50016',
    type='DetLocalVisualizer',
    vis_backends=[
        dict(type='LocalVisBackend'),
    ])
width = 32
