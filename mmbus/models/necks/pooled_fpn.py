"""A feature pyramid whose extra levels are max-pooled."""

import math
from collections.abc import Sequence
from typing import Any

from mmdet.models import FPN
from torch import Tensor
from torch.nn import functional as F

from mmbus.errors import MmbusError
from mmbus.registry import register


def pool_extra_levels(levels: Sequence[Tensor], count: int) -> tuple[Tensor, ...]:
    """Extend a pyramid to ``count`` levels by 2×2 max pooling (equations 3 and 6)."""
    if count < len(levels):
        raise MmbusError(f"num_outs is {count}, but the neck already has {len(levels)} levels.")
    levels = list(levels)
    while len(levels) < count:
        # As ceil_mode=True, which torch 2.1 cannot export at a free size.
        levels.append(F.max_pool2d(F.pad(levels[-1], (0, 1, 0, 1), value=-math.inf), 2))
    return tuple(levels)


@register("MODELS")
class PooledFPN(FPN):
    """mmdet's FPN with the paper's extra level. mmdet's own takes every second pixel instead."""

    def __init__(
        self, in_channels: list[int], out_channels: int, num_outs: int, **kwargs: Any
    ) -> None:
        if kwargs.get("add_extra_convs") or kwargs.get("relu_before_extra_convs"):
            raise MmbusError("PooledFPN pools its extra levels. For convolutions, use type='FPN'.")
        lateral_levels = len(in_channels) - kwargs.get("start_level", 0)
        super().__init__(in_channels, out_channels, lateral_levels, **kwargs)
        self.num_levels = num_outs

    def forward(self, inputs: Sequence[Tensor]) -> tuple[Tensor, ...]:
        return pool_extra_levels(super().forward(inputs), self.num_levels)
