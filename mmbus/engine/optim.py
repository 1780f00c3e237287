"""Optimisers and their wrappers."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from mmengine.device import get_device
from mmengine.optim import OptimWrapper
from torch import nn

from mmbus.registry import register


@register("OPTIM_WRAPPERS")
class Bf16OptimWrapper(OptimWrapper):
    """Mixed precision in bfloat16, also on a CPU, where ``AmpOptimWrapper`` refuses to run."""

    @contextmanager
    def optim_context(self, model: nn.Module) -> Iterator[None]:
        device = next(model.parameters()).device.type
        with super().optim_context(model), torch.autocast(device, torch.bfloat16):
            yield


@register("OPTIMIZERS")
class FusedAdam(torch.optim.Adam):
    """Adam in one pass over the weights, on the devices for which this torch has that kernel."""

    def __init__(self, params: Any, **kwargs: Any) -> None:
        device = get_device()
        fused = device == "cuda" or (device == "cpu" and torch.__version__ >= (2, 4))
        super().__init__(params, fused=fused or None, **kwargs)
