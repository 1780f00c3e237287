"""Optimisers and their wrappers."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from mmengine.device import get_device
from mmengine.optim import OptimWrapper
from torch import nn

from mmbus.registry import register

# Earlier CUDA kernels refuse a gradient whose strides differ from its weight's, even along an
# axis of length 1. That is so for 1×1 convolutions on channels-last images.
_FUSED_SINCE = {"cpu": (2, 4), "cuda": (2, 5)}


@register("OPTIM_WRAPPERS")
class Bf16OptimWrapper(OptimWrapper):
    """Mixed precision in bfloat16, also on a CPU, where ``AmpOptimWrapper`` refuses to run."""

    @contextmanager
    def optim_context(self, model: nn.Module) -> Iterator[None]:
        device = next(model.parameters()).device.type
        with super().optim_context(model), torch.autocast(device, torch.bfloat16):
            yield


class OwnKernel(torch.optim.Optimizer):
    """A run may be resumed on a torch or a device that lacks the kernel with which it began."""

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        groups = [group | {"fused": _can_fuse()} for group in state_dict["param_groups"]]
        super().load_state_dict(state_dict | {"param_groups": groups})


@register("OPTIMIZERS")
class FusedAdam(OwnKernel, torch.optim.Adam):
    """Adam in one pass over the weights, on the devices for which this torch has that kernel."""

    def __init__(self, params: Any, **kwargs: Any) -> None:
        super().__init__(params, fused=_can_fuse(), **kwargs)


@register("OPTIMIZERS")
class FusedAdamW(OwnKernel, torch.optim.AdamW):
    """The same for AdamW. MMEngine gives it a group per tensor, and equal groups are joined."""

    def __init__(self, params: Any, **kwargs: Any) -> None:
        groups: dict[str, dict[str, Any]] = {}
        for entry in params:
            group = entry if isinstance(entry, dict) else {"params": [entry]}
            settings: dict[str, Any] = group | {"params": []}
            joined = groups.setdefault(repr(settings), settings)
            joined["params"] += group["params"]
        super().__init__(groups.values(), fused=_can_fuse(), **kwargs)


def _can_fuse() -> bool | None:
    """Return ``None`` to leave the choice of kernel to torch: ``False`` would pick the slowest."""
    first_version = _FUSED_SINCE.get(get_device())
    return True if first_version and torch.__version__ >= first_version else None
