auto_scale_lr = dict(base_batch_size=8, enable=False)
custom_imports = dict(imports=[
    'mmbus.plugin',
])
default_hooks = dict(
    calibration=dict(type='CalibrationHook'),
    checkpoint=dict(save_best=None, type='RunCheckpointHook'),
    epoch_seed=dict(type='EpochSeedHook'),
    finite_loss=dict(type='FiniteLossHook'),
    loading=dict(type='LoadingHook'),
    logger=dict(interval=50, type='LoggerHook'),
    memory=dict(type='KeepMemoryHook'),
    normalisation=dict(type='NormalisationHook'),
    param_scheduler=dict(type='ParamSchedulerHook'),
    provenance=dict(allow_seen=False, type='ProvenanceHook'),
    sampler_seed=dict(type='DistSamplerSeedHook'),
    threshold=dict(type='ThresholdHook'),
    timer=dict(type='IterTimerHook'),
    visualization=dict(type='SegVisualizationHook'))
default_scope = 'mmseg'
env_cfg = dict(
    cudnn_benchmark=False,
    dist_cfg=dict(backend='nccl'),
    mp_cfg=dict(mp_start_method='fork', opencv_num_threads=0))
load = [
    dict(type='LoadImageFromFile'),
    dict(type='mmseg.LoadLesionMask'),
    dict(size=336, type='mmseg.GreySquare'),
]
log_level = 'INFO'
log_processor = dict(by_epoch=True, window_size=20)
model = dict(
    backbone=dict(
        embed_dim=24,
        frozen_blocks=0,
        img_size=84,
        init_cfg=None,
        name='vit_small_patch14_dinov2',
        out_indices=[
            1,
        ],
        type='TimmViT'),
    data_preprocessor=dict(
        mean=[
            0.0,
        ], size_divisor=1, std=[
            1.0,
        ], type='ScanSegPreprocessor'),
    head=dict(
        bar=2.0,
        in_channels=[
            24,
        ],
        type='LesionHead',
        widths=[
            8,
            8,
            16,
            16,
        ]),
    type='LesionNet')
optim_wrapper = dict(
    clip_grad=dict(max_norm=1),
    optimizer=dict(lr=0.005, type='FusedAdamW', weight_decay=0.05),
    paramwise_cfg=None,
    type='OptimWrapper')
pack = dict(
    meta_keys=[
        'img_path',
        'ori_shape',
        'img_shape',
        'label',
    ],
    type='mmseg.PackSegInputs')
param_scheduler = [
    dict(by_epoch=False, end=60, start_factor=0.01, type='LinearLR'),
    dict(
        convert_to_iter_based=True,
        eta_min_ratio=0.01,
        type='CosineAnnealingLR'),
]
randomness = dict(seed=0)
rates = dict({
    'backbone.model.blocks.0.': dict(lr_mult=0.006890604151925292),
    'backbone.model.blocks.1.': dict(lr_mult=0.008106593119912108),
    'backbone.model.blocks.10.': dict(lr_mult=0.035),
    'backbone.model.blocks.2.': dict(lr_mult=0.009537168376367188),
    'backbone.model.blocks.3.': dict(lr_mult=0.011220198089843748),
    'backbone.model.blocks.4.': dict(lr_mult=0.013200233046874999),
    'backbone.model.blocks.5.': dict(lr_mult=0.0155296859375),
    'backbone.model.blocks.6.': dict(lr_mult=0.018270218749999997),
    'backbone.model.blocks.7.': dict(lr_mult=0.021494375),
    'backbone.model.blocks.8.': dict(lr_mult=0.0252875),
    'backbone.model.blocks.9.': dict(lr_mult=0.029750000000000002)
})
size = 84
test_cfg = dict(type='TestLoop')
test_dataloader = dict(
    batch_size=1,
    dataset=dict(
        data_root='data',
        fold=1,
        part='test',
        pipeline=[
            dict(type='LoadImageFromFile'),
            dict(size=84, type='mmseg.GreySquare'),
            dict(
                meta_keys=[
                    'img_path',
                    'ori_shape',
                    'img_shape',
                    'label',
                ],
                type='mmseg.PackSegInputs'),
        ],
        type='SegScanDataset'),
    num_workers=0,
    sampler=dict(shuffle=False, type='DefaultSampler'))
test_evaluator = [
    dict(type='DetectionMetric'),
    dict(type='SegmentationMetric'),
    dict(type='DiagnosisMetric'),
]
test_pipeline = [
    dict(type='LoadImageFromFile'),
    dict(size=84, type='mmseg.GreySquare'),
    dict(
        meta_keys=[
            'img_path',
            'ori_shape',
            'img_shape',
            'label',
        ],
        type='mmseg.PackSegInputs'),
]
train_cfg = dict(max_epochs=36, type='EpochBasedTrainLoop', val_interval=36)
train_dataloader = dict(
    batch_size=4,
    dataset=dict(
        data_root='data',
        fold=1,
        part='train',
        pipeline=[
            dict(
                transforms=[
                    dict(type='LoadImageFromFile'),
                    dict(type='mmseg.LoadLesionMask'),
                    dict(size=112, type='mmseg.GreySquare'),
                ],
                type='mmseg.Cached'),
            dict(size=84, type='mmseg.RandomView', zoom=(
                0.9,
                1.2,
            )),
            dict(
                meta_keys=[
                    'img_path',
                    'ori_shape',
                    'img_shape',
                    'label',
                ],
                type='mmseg.PackSegInputs'),
        ],
        type='SegScanDataset'),
    drop_last=True,
    num_workers=0,
    sampler=dict(shuffle=True, type='DefaultSampler'))
train_pipeline = [
    dict(
        transforms=[
            dict(type='LoadImageFromFile'),
            dict(type='mmseg.LoadLesionMask'),
            dict(size=112, type='mmseg.GreySquare'),
        ],
        type='mmseg.Cached'),
    dict(size=84, type='mmseg.RandomView', zoom=(
        0.9,
        1.2,
    )),
    dict(
        meta_keys=[
            'img_path',
            'ori_shape',
            'img_shape',
            'label',
        ],
        type='mmseg.PackSegInputs'),
]
val_cfg = dict(type='ValLoop')
val_dataloader = dict(
    batch_size=1,
    dataset=dict(
        data_root='data',
        fold=1,
        part='val',
        pipeline=[
            dict(type='LoadImageFromFile'),
            dict(size=84, type='mmseg.GreySquare'),
            dict(
                meta_keys=[
                    'img_path',
                    'ori_shape',
                    'img_shape',
                    'label',
                ],
                type='mmseg.PackSegInputs'),
        ],
        type='SegScanDataset'),
    num_workers=0,
    sampler=dict(shuffle=False, type='DefaultSampler'))
val_evaluator = [
    dict(type='DetectionMetric'),
    dict(type='SegmentationMetric'),
    dict(type='DiagnosisMetric'),
]
visualizer = dict(
    name='lesionnet_demo_2167e1',
    type='SegLocalVisualizer',
    vis_backends=[
        dict(type='LocalVisBackend'),
    ])
