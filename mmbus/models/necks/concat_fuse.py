"""The fusion of two branches' pyramids."""

from collections.abc import Sequence
from typing import Any

import torch
from mmengine.model import BaseModule
from mmengine.registry import MODELS
from torch import Tensor, nn

from mmbus.registry import register


@register("MODELS")
class ConcatFuse(BaseModule):
    """Gives each pyramid of ``DualBackbone`` a neck, then joins them level by level (equation 7).

    Args:
        first, second: The two necks. Each has ``out_channels``, and both the same ``num_outs``.
        out_channels: The width after the 1×1 convolution.
        attention: A module to apply before that convolution. It is given ``channels``.
    """

    def __init__(
        self,
        first: dict[str, Any],
        second: dict[str, Any],
        out_channels: int,
        attention: dict[str, Any] | None = None,
        init_cfg: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(init_cfg)
        self.first = MODELS.build(first)
        self.second = MODELS.build(second)
        channels = first["out_channels"] + second["out_channels"]
        levels = range(first["num_outs"])
        self.attention = nn.ModuleList(
            MODELS.build({**attention, "channels": channels}) if attention else nn.Identity()
            for _ in levels
        )
        self.fuse = nn.ModuleList(nn.Conv2d(channels, out_channels, 1) for _ in levels)

    def forward(self, pyramids: Sequence[Sequence[Tensor]]) -> tuple[Tensor, ...]:
        first, second = self.first(pyramids[0]), self.second(pyramids[1])
        joined = [torch.cat(pair, dim=1) for pair in zip(first, second, strict=True)]
        layers = zip(self.attention, self.fuse, joined, strict=True)
        return tuple(fuse(attend(level)) for attend, fuse, level in layers)
