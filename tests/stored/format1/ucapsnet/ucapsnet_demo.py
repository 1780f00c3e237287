cls = dict(
    auto_scale_lr=dict(base_batch_size=25, enable=False),
    custom_imports=dict(imports=[
        'mmbus.plugin',
    ]),
    default_hooks=dict(
        checkpoint=dict(save_best='accuracy', type='RunCheckpointHook'),
        epoch_seed=dict(type='EpochSeedHook'),
        finite_loss=dict(type='FiniteLossHook'),
        loading=dict(type='LoadingHook'),
        logger=dict(interval=20, type='LoggerHook'),
        memory=dict(type='KeepMemoryHook'),
        normalisation=dict(type='NormalisationHook'),
        param_scheduler=dict(type='ParamSchedulerHook'),
        provenance=dict(allow_seen=False, type='ProvenanceHook'),
        sampler_seed=dict(type='DistSamplerSeedHook'),
        threshold=dict(type='ThresholdHook'),
        timer=dict(type='IterTimerHook'),
        visualization=dict(type='VisualizationHook')),
    default_scope='mmpretrain',
    env_cfg=dict(
        cudnn_benchmark=False,
        dist_cfg=dict(backend='nccl'),
        mp_cfg=dict(mp_start_method='fork', opencv_num_threads=0)),
    load=[
        dict(type='LoadImageFromFile'),
        dict(type='mmpretrain.LoadLesionMask'),
        dict(kind='mask', size=128, type='mmpretrain.LesionInput'),
    ],
    load_from=None,
    log_level='INFO',
    log_processor=dict(by_epoch=True, window_size=20),
    model=dict(
        backbone=dict(depths=[
            1,
        ], init_cfg=None, type='DenseNetTrunk'),
        data_preprocessor=dict(
            mean=[
                123.675,
                116.28,
                103.53,
            ],
            std=[
                58.395,
                57.12,
                57.375,
            ],
            to_rgb=True,
            type='ClsDataPreprocessor'),
        head=dict(
            feature_size=32,
            filters=8,
            in_channels=96,
            kernel_size=3,
            loss=dict(
                absent_weight=0.5, lower=0.1, type='MarginLoss', upper=0.9),
            rounds=3,
            routing='dense',
            routing_cfg=dict(width=16),
            stride=4,
            type='CapsuleHead'),
        type='ImageClassifier'),
    optim_wrapper=dict(
        optimizer=dict(eps=1e-07, lr=0.001, type='FusedAdam'),
        type='OptimWrapper'),
    pack=dict(
        meta_keys=[
            'img_path',
            'sample_idx',
            'lesion_found',
        ],
        type='mmpretrain.PackInputs'),
    randomness=dict(seed=0),
    resume=False,
    test_cfg=dict(type='TestLoop'),
    test_dataloader=dict(
        batch_size=25,
        dataset=dict(
            data_root='data',
            fold=1,
            masks=None,
            part='test',
            pipeline=[
                dict(type='LoadImageFromFile'),
                dict(type='mmpretrain.LoadLesionMask'),
                dict(kind='mask', size=128, type='mmpretrain.LesionInput'),
                dict(
                    meta_keys=[
                        'img_path',
                        'sample_idx',
                        'lesion_found',
                    ],
                    type='mmpretrain.PackInputs'),
            ],
            type='MaskedScanDataset'),
        num_workers=0,
        sampler=dict(shuffle=False, type='DefaultSampler')),
    test_evaluator=dict(type='DiagnosisMetric'),
    train_cfg=dict(max_epochs=8, type='EpochBasedTrainLoop', val_interval=4),
    train_dataloader=dict(
        batch_size=8,
        dataset=dict(
            data_root='data',
            fold=1,
            masks=None,
            part='train',
            pipeline=[
                dict(
                    transforms=[
                        dict(type='LoadImageFromFile'),
                        dict(type='mmpretrain.LoadLesionMask'),
                        dict(
                            kind='mask',
                            size=128,
                            type='mmpretrain.LesionInput'),
                    ],
                    type='mmpretrain.Cached'),
                dict(
                    meta_keys=[
                        'img_path',
                        'sample_idx',
                        'lesion_found',
                    ],
                    type='mmpretrain.PackInputs'),
            ],
            type='MaskedScanDataset'),
        num_workers=0,
        persistent_workers=True,
        sampler=dict(shuffle=True, type='DefaultSampler')),
    val_cfg=dict(type='ValLoop'),
    val_dataloader=dict(
        batch_size=25,
        dataset=dict(
            data_root='data',
            fold=1,
            masks=None,
            part='val',
            pipeline=[
                dict(type='LoadImageFromFile'),
                dict(type='mmpretrain.LoadLesionMask'),
                dict(kind='mask', size=128, type='mmpretrain.LesionInput'),
                dict(
                    meta_keys=[
                        'img_path',
                        'sample_idx',
                        'lesion_found',
                    ],
                    type='mmpretrain.PackInputs'),
            ],
            type='MaskedScanDataset'),
        num_workers=0,
        sampler=dict(shuffle=False, type='DefaultSampler')),
    val_evaluator=dict(type='DiagnosisMetric'),
    visualizer=dict(
        type='UniversalVisualizer',
        vis_backends=[
            dict(type='LocalVisBackend'),
        ]))
cross_fit = False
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
model = dict(
    classifier=dict(
        model=dict(
            backbone=dict(depths=[
                1,
            ], init_cfg=None, type='DenseNetTrunk'),
            data_preprocessor=dict(
                mean=[
                    123.675,
                    116.28,
                    103.53,
                ],
                std=[
                    58.395,
                    57.12,
                    57.375,
                ],
                to_rgb=True,
                type='ClsDataPreprocessor'),
            head=dict(
                feature_size=32,
                filters=8,
                in_channels=96,
                kernel_size=3,
                loss=dict(
                    absent_weight=0.5, lower=0.1, type='MarginLoss',
                    upper=0.9),
                rounds=3,
                routing='dense',
                routing_cfg=dict(width=16),
                stride=4,
                type='CapsuleHead'),
            type='ImageClassifier'),
        pipeline=[
            dict(type='LoadImageFromFile'),
            dict(type='mmpretrain.LoadLesionMask'),
            dict(kind='mask', size=128, type='mmpretrain.LesionInput'),
            dict(
                meta_keys=[
                    'img_path',
                    'sample_idx',
                    'lesion_found',
                ],
                type='mmpretrain.PackInputs'),
        ],
        scope='mmpretrain'),
    segmenter=dict(
        model=dict(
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
            type='EncoderDecoder'),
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
        scope='mmseg'),
    type='UCapsNet')
seg = dict(
    auto_scale_lr=dict(base_batch_size=25, enable=False),
    custom_imports=dict(imports=[
        'mmbus.plugin',
    ]),
    default_hooks=dict(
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
        visualization=dict(type='SegVisualizationHook')),
    default_scope='mmseg',
    env_cfg=dict(
        cudnn_benchmark=False,
        dist_cfg=dict(backend='nccl'),
        mp_cfg=dict(mp_start_method='fork', opencv_num_threads=0)),
    load=[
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
    ],
    load_from=None,
    log_level='INFO',
    log_processor=dict(by_epoch=True, window_size=20),
    model=dict(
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
        type='EncoderDecoder'),
    optim_wrapper=dict(
        optimizer=dict(lr=0.005, type='FusedAdam'), type='OptimWrapper'),
    randomness=dict(seed=0),
    resize=dict(
        interpolation='area',
        keep_ratio=False,
        scale=(
            256,
            256,
        ),
        type='Resize'),
    resume=False,
    test_cfg=dict(type='TestLoop'),
    test_dataloader=dict(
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
        sampler=dict(shuffle=False, type='DefaultSampler')),
    test_evaluator=dict(type='SegmentationMetric'),
    test_pipeline=[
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
    train_cfg=dict(max_epochs=16, type='EpochBasedTrainLoop', val_interval=4),
    train_dataloader=dict(
        batch_size=4,
        dataset=dict(
            data_root='data',
            fold=1,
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
        persistent_workers=True,
        sampler=dict(shuffle=True, type='DefaultSampler')),
    train_pipeline=[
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
    val_cfg=dict(type='ValLoop'),
    val_dataloader=dict(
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
        sampler=dict(shuffle=False, type='DefaultSampler')),
    val_evaluator=dict(type='SegmentationMetric'),
    visualizer=dict(
        type='SegLocalVisualizer',
        vis_backends=[
            dict(type='LocalVisBackend'),
        ]))
test_cfg = dict(type='TestLoop')
test_dataloader = dict(
    batch_size=1,
    dataset=dict(
        data_root='data',
        fold=1,
        part='test',
        pipeline=[
            dict(type='LoadImageFromFile'),
            dict(type='mmseg.PackSegInputs'),
        ],
        type='SegScanDataset'),
    num_workers=0,
    sampler=dict(shuffle=False, type='DefaultSampler'))
test_evaluator = [
    dict(type='SegmentationMetric'),
    dict(type='DiagnosisMetric'),
]
test_pipeline = [
    dict(type='LoadImageFromFile'),
    dict(type='mmseg.PackSegInputs'),
]
visualizer = dict(
    type='SegLocalVisualizer', vis_backends=[
        dict(type='LocalVisBackend'),
    ])
