"""Importing this makes mmdet, mmseg and mmpretrain importable, and quiet."""

import gc
import importlib.util
import pkgutil
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from mmbus.compat import multimodal
from mmbus.compat.noise import silence_deprecations


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Imports make millions of lasting objects. Searching them for garbage costs over a second."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():
            gc.freeze()
            gc.unfreeze()  # together, these move them to the oldest generation unsearched
        if was_enabled:
            gc.enable()


silence_deprecations()

# Python 3.14 has no pkgutil.find_loader. MMEngine and mmcv only ask whether it returns None.
vars(pkgutil).setdefault("find_loader", importlib.util.find_spec)

with warnings.catch_warnings(), _collector_paused():
    warnings.simplefilter("ignore")
    multimodal.switch_off()  # beside any transformers, since that is slow to import

    import mmpretrain.models  # noqa: F401
    import mmseg.models  # noqa: F401

    from mmbus.compat.checkpoints import allow_mmengine_checkpoints
    from mmbus.compat.device import avoid_mps
    from mmbus.compat.roi_align import accept_any_layout

allow_mmengine_checkpoints()
avoid_mps()
accept_any_layout()
