"""The encoder of UCapsNet's U-Net (section 4.1.2)."""

from typing import Any

from mmengine.model import BaseModule
from torch import Tensor, nn

from mmbus.registry import register

HE_NORMAL = {"type": "Kaiming", "layer": ["Conv2d", "ConvTranspose2d"], "mode": "fan_in"}


@register("MODELS")
class UNetEncoder(BaseModule):
    """Blocks of two 3×3 convolutions, pooled by two in between. The last is the bottleneck.

    As in the paper, a block's one batch norm follows its first convolution, and the
    bottleneck's its second. Returns every block's output.
    """

    def __init__(
        self,
        base_channels: int = 64,
        num_blocks: int = 5,
        in_channels: int = 3,
        init_cfg: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(init_cfg or HE_NORMAL)
        self.blocks = nn.ModuleList()
        for number in range(num_blocks):
            width = base_channels * 2**number
            pool = [nn.MaxPool2d(2)] if number else []
            first = [nn.Conv2d(in_channels, width, 3, padding=1), nn.ReLU(inplace=True)]
            second = [nn.Conv2d(width, width, 3, padding=1), nn.ReLU(inplace=True)]
            if number == num_blocks - 1:
                second.append(nn.BatchNorm2d(width))
            else:
                first.append(nn.BatchNorm2d(width))
            self.blocks.append(nn.Sequential(*pool, *first, *second))
            in_channels = width

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        levels = []
        features = images
        for block in self.blocks:
            features = block(features)
            levels.append(features)
        return tuple(levels)
