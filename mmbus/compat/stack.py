"""Importing this makes mmdet, mmseg and mmpretrain importable, and quiet."""

import warnings

from mmbus.compat.noise import silence_deprecations

silence_deprecations()

with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    import mmpretrain.utils.dependency

    # mmpretrain's multimodal models crash on import beside transformers 5.
    mmpretrain.utils.dependency.WITH_MULTIMODAL = False

    import mmpretrain.models
    import mmseg.models  # noqa: F401

    from mmbus.compat.checkpoints import allow_mmengine_checkpoints

allow_mmengine_checkpoints()
