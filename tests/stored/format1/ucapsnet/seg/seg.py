auto_scale_lr = dict(base_batch_size=25, enable=False)
custom_imports = dict(imports=[
    'mmbus.plugin',
])
default_hooks = dict(
    checkpoint=dict(save_best='dice', type='RunCheckpointHook'),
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
    dict(
        interpolation='area',
        keep_ratio=False,
        scale=(
            256,
            256,
        ),
        type='Resize'),
]
log_level = 'INFO'
log_processor = dict(by_epoch=True, window_size=20)
model = dict(
    backbone=dict(base_channels=4, num_blocks=4, type='UNetEncoder'),
    data_preprocessor=dict(
        bgr_to_rgb=True,
        channels_last=True,
        size_divisor=32,
        type='ScanSegPreprocessor'),
    decode_head=dict(
        dropout_ratio=0.1,
        in_channels=[
            4,
            8,
            16,
            32,
        ],
        loss_decode=[
            dict(type='CrossEntropyLoss', use_sigmoid=True),
            dict(type='LesionDiceLoss'),
        ],
        norm_cfg=dict(type='BN'),
        threshold=0.5,
        type='EnhancedUNetHead'),
    test_cfg=dict(mode='whole'),
    type='EncoderDecoder')
optim_wrapper = dict(
    optimizer=dict(lr=0.005, type='FusedAdam'), type='OptimWrapper')
randomness = dict(seed=0)
resize = dict(
    interpolation='area', keep_ratio=False, scale=(
        256,
        256,
    ), type='Resize')
test_cfg = dict(type='TestLoop')
test_dataloader = dict(
    batch_size=1,
    dataset=dict(
        data_root='data',
        fold=1,
        part='test',
        pipeline=[
            dict(type='LoadImageFromFile'),
            dict(
                interpolation='area',
                keep_ratio=False,
                scale=(
                    96,
                    96,
                ),
                type='Resize'),
            dict(type='mmseg.PackSegInputs'),
        ],
        type='SegScanDataset'),
    num_workers=0,
    sampler=dict(shuffle=False, type='DefaultSampler'))
test_evaluator = dict(type='SegmentationMetric')
test_pipeline = [
    dict(type='LoadImageFromFile'),
    dict(
        interpolation='area',
        keep_ratio=False,
        scale=(
            96,
            96,
        ),
        type='Resize'),
    dict(type='mmseg.PackSegInputs'),
]
train_cfg = dict(max_epochs=16, type='EpochBasedTrainLoop', val_interval=4)
train_dataloader = dict(
    batch_size=4,
    dataset=dict(
        data_root='data',
        fold=1,
        inner=None,
        normals=True,
        part='train',
        pipeline=[
            dict(
                transforms=[
                    dict(type='LoadImageFromFile'),
                    dict(type='mmseg.LoadLesionMask'),
                    dict(
                        interpolation='area',
                        keep_ratio=False,
                        scale=(
                            96,
                            96,
                        ),
                        type='Resize'),
                ],
                type='mmseg.Cached'),
            dict(type='mmseg.PackSegInputs'),
        ],
        type='SegScanDataset'),
    num_workers=0,
    sampler=dict(shuffle=True, type='DefaultSampler'))
train_pipeline = [
    dict(
        transforms=[
            dict(type='LoadImageFromFile'),
            dict(type='mmseg.LoadLesionMask'),
            dict(
                interpolation='area',
                keep_ratio=False,
                scale=(
                    96,
                    96,
                ),
                type='Resize'),
        ],
        type='mmseg.Cached'),
    dict(type='mmseg.PackSegInputs'),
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
            dict(
                interpolation='area',
                keep_ratio=False,
                scale=(
                    96,
                    96,
                ),
                type='Resize'),
            dict(type='mmseg.PackSegInputs'),
        ],
        type='SegScanDataset'),
    num_workers=0,
    sampler=dict(shuffle=False, type='DefaultSampler'))
val_evaluator = dict(type='SegmentationMetric')
visualizer = dict(
    name='seg_cf71f7',
    type='SegLocalVisualizer',
    vis_backends=[
        dict(type='LocalVisBackend'),
    ])
