custom_imports = dict(imports=["mmbus.plugin"])

default_hooks = dict(
    timer=dict(type="IterTimerHook"),
    logger=dict(type="LoggerHook", interval=20),
    param_scheduler=dict(type="ParamSchedulerHook"),
    sampler_seed=dict(type="DistSamplerSeedHook"),
    checkpoint=dict(type="RunCheckpointHook", save_best=None),
    loading=dict(type="LoadingHook"),
    normalisation=dict(type="NormalisationHook"),
    provenance=dict(type="ProvenanceHook", allow_seen=False),
    threshold=dict(type="ThresholdHook"),
    finite_loss=dict(type="FiniteLossHook"),
    epoch_seed=dict(type="EpochSeedHook"),
    memory=dict(type="KeepMemoryHook"),
)
env_cfg = dict(
    cudnn_benchmark=False,
    mp_cfg=dict(mp_start_method="fork", opencv_num_threads=0),
    dist_cfg=dict(backend="nccl"),
)
log_processor = dict(window_size=20, by_epoch=True)
log_level = "INFO"
randomness = dict(seed=0)
load_from = None
resume = False

val_cfg = dict(type="ValLoop")
test_cfg = dict(type="TestLoop")
