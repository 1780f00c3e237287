"""The asymptotic feature pyramid network. Levels run from fine to coarse, each half the last."""

from collections.abc import Sequence
from typing import Any

import torch
from mmcv.cnn import ConvModule
from mmdet.models.backbones.resnet import BasicBlock
from mmengine.model import BaseModule
from torch import Tensor, nn
from torch.nn import functional as F

from mmbus.models.necks.pooled_fpn import pool_extra_levels
from mmbus.registry import register

WEIGHT_CHANNELS = 8  # each level's share of the features from which fusion weights are computed


def _conv(in_channels: int, out_channels: int, size: int = 1, **kwargs: int) -> ConvModule:
    return ConvModule(in_channels, out_channels, size, norm_cfg={"type": "BN"}, **kwargs)


class Resize(nn.Module):
    """Brings a level to the width and size of one that is ``steps`` coarser (or finer, if < 0)."""

    def __init__(self, in_channels: int, out_channels: int, steps: int) -> None:
        super().__init__()
        self.stride = 2 ** max(steps, 0)
        if steps == 0:
            self.conv = nn.Identity()
        else:
            self.conv = _conv(in_channels, out_channels, size=self.stride, stride=self.stride)

    def forward(self, level: Tensor, size: torch.Size) -> Tensor:
        height, width = level.shape[2:]
        if height % self.stride or width % self.stride:
            level = F.pad(level, (0, -width % self.stride, 0, -height % self.stride))
        level = self.conv(level)
        if level.shape[2:] != size:
            level = F.interpolate(level, size, mode="bilinear")
        return level


class AdaptiveFusion(nn.Module):
    """Mixes all levels into level ``target`` with softmax weights, then refines the mix."""

    def __init__(self, widths: Sequence[int], target: int, num_blocks: int, pooled: bool) -> None:
        super().__init__()
        width = widths[target]
        self.target = target
        self.pooled = pooled
        self.resize = nn.ModuleList(Resize(w, width, target - i) for i, w in enumerate(widths))
        self.project = nn.ModuleList(_conv(width, WEIGHT_CHANNELS) for _ in widths)
        self.weigh = nn.Conv2d(WEIGHT_CHANNELS * len(widths), len(widths), 1)
        self.refine = nn.Sequential(
            _conv(width, width, 3, padding=1),
            *(BasicBlock(width, width) for _ in range(num_blocks)),
        )

    def forward(self, levels: Sequence[Tensor]) -> Tensor:
        size = levels[self.target].shape[2:]
        levels = [resize(x, size) for resize, x in zip(self.resize, levels, strict=True)]
        projected = [project(x) for project, x in zip(self.project, levels, strict=True)]
        cues = torch.cat(projected, dim=1)
        if self.pooled:
            cues = cues.mean((2, 3), keepdim=True)
        weights = self.weigh(cues).softmax(dim=1).split(1, dim=1)  # one map for each level
        mix = sum(weight * level for weight, level in zip(weights, levels, strict=True))
        return self.refine(mix)


@register("MODELS")
class AFPN(BaseModule):
    """Fuses the finest two levels, then the finest three, and so on up to all.

    Args:
        in_channels: The width of each input level.
        out_channels: The width of every output level.
        num_outs: How many levels to return. Those past the inputs are max-pooled.
        widths: The inner width of each level. By default an eighth of the input's, at least 32.
        num_blocks: Residual blocks after each fusion.
        pooled_weights: One fusion weight per level and image, instead of per pixel.
        zero_init_residual: Start each residual block as the identity, as mmdet's ResNet can.
    """

    def __init__(
        self,
        in_channels: Sequence[int],
        out_channels: int,
        num_outs: int = 5,
        widths: Sequence[int] | None = None,
        num_blocks: int = 4,
        pooled_weights: bool = False,
        init_cfg: dict[str, Any] | None = None,
        zero_init_residual: bool = False,
    ) -> None:
        super().__init__(init_cfg)
        widths = widths or [max(32, channels // 8) for channels in in_channels]
        self.num_outs = num_outs
        self.reduce = nn.ModuleList(_conv(c, w) for c, w in zip(in_channels, widths, strict=True))
        self.stages = nn.ModuleList()
        for count in range(2, len(widths) + 1):
            fusions = [
                AdaptiveFusion(widths[:count], target, num_blocks, pooled_weights)
                for target in range(count)
            ]
            self.stages.append(nn.ModuleList(fusions))
        self.expand = nn.ModuleList(nn.Conv2d(width, out_channels, 1) for width in widths)
        for module in self.modules():
            if zero_init_residual and isinstance(module, BasicBlock):
                nn.init.zeros_(module.norm2.weight)

    def forward(self, inputs: Sequence[Tensor]) -> tuple[Tensor, ...]:
        levels = [reduce(x) for reduce, x in zip(self.reduce, inputs, strict=True)]
        for stage in self.stages:
            finest, coarser = levels[: len(stage)], levels[len(stage) :]
            levels = [fusion(finest) for fusion in stage] + coarser
        outputs = [expand(x) for expand, x in zip(self.expand, levels, strict=True)]
        return pool_extra_levels(outputs, self.num_outs)
