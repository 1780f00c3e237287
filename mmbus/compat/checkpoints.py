"""Let torch 2.6 and later read MMEngine's checkpoints without unrestricted unpickling."""

import pickle
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from mmengine.logging import HistoryBuffer
from mmengine.runner import checkpoint

_STATISTICS = ("min", "max", "current", "mean")


def allow_mmengine_checkpoints() -> None:
    """Allow what the logged values in a checkpoint are made of, and restrict downloads too."""
    if torch.__version__ < (2, 6):
        return
    history = [HistoryBuffer, (_history_statistic, "builtins.getattr")]
    torch.serialization.add_safe_globals(history + _numpy_globals())
    checkpoint.load_url = partial(torch.hub.load_state_dict_from_url, weights_only=True)


def _numpy_globals() -> list[Any]:
    """List the types and functions that a pickle names for NumPy's arrays and scalars."""
    codes = "?" + np.typecodes["AllInteger"] + "efd"  # bool, integers, float16 to float64
    allowed: list[Any] = [np.ndarray, np.dtype, *{type(np.dtype(code)) for code in codes}]
    # NumPy's functions that rebuild them are private, but the objects name them for pickle.
    rebuild_array = np.empty(0).__reduce__()[0]
    rebuild_scalar = np.float64().__reduce__()[0]
    for package in ("numpy.core", "numpy._core"):  # in NumPy 1, and in NumPy 2
        allowed.append((rebuild_array, f"{package}.multiarray._reconstruct"))
        allowed.append((rebuild_scalar, f"{package}.multiarray.scalar"))
    return allowed


def _history_statistic(owner: object, name: str) -> Callable[..., object]:
    """Stand in for ``getattr``, which a checkpoint uses to name HistoryBuffer's methods."""
    if owner is not HistoryBuffer or name not in _STATISTICS:
        raise pickle.UnpicklingError(f"a checkpoint may not read the attribute {name!r}")
    return getattr(HistoryBuffer, name)
