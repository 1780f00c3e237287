"""Let torch 2.6 and later read MMEngine's checkpoints without unrestricted unpickling."""

import pickle
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from mmengine.logging import HistoryBuffer
from mmengine.runner import checkpoint

_STATISTICS = ("min", "max", "current", "mean")


def allow_mmengine_checkpoints() -> None:
    if torch.__version__ < (2, 6):
        return
    array, scalar = np.empty(0).__reduce__()[0], np.float64().__reduce__()[0]
    dtypes = {type(np.dtype(code)) for code in "?" + np.typecodes["AllInteger"] + "efd"}
    torch.serialization.add_safe_globals(
        [
            HistoryBuffer,
            (_history_statistic, "builtins.getattr"),
            np.ndarray,
            np.dtype,
            *dtypes,
            # NumPy 1 and NumPy 2 write these two under different names.
            *[(array, f"numpy.{core}.multiarray._reconstruct") for core in ("core", "_core")],
            *[(scalar, f"numpy.{core}.multiarray.scalar") for core in ("core", "_core")],
        ]
    )
    checkpoint.load_url = partial(torch.hub.load_state_dict_from_url, weights_only=True)


def _history_statistic(owner: object, name: str) -> Callable[..., object]:
    """Stand in for ``getattr``, which a checkpoint uses to name HistoryBuffer's methods."""
    if owner is not HistoryBuffer or name not in _STATISTICS:
        raise pickle.UnpicklingError(f"a checkpoint may not read the attribute {name!r}")
    return getattr(HistoryBuffer, name)
