"""The convolution block of UCapsNet's classifier (sections 4.2.1 and 4.2.2)."""

from collections.abc import Sequence
from typing import Any

from mmengine.model import BaseModule
from timm.models.densenet import DenseNet
from torch import Tensor

from mmbus.registry import register


@register("MODELS")
class DenseNetTrunk(BaseModule):
    """The start of DenseNet-121: its stem, and ``depths`` layers of each dense block.

    The paper's cut, four layers of the first block, turns 128×128×3 into 32×32×192.
    """

    def __init__(
        self, depths: Sequence[int] = (4,), init_cfg: dict[str, Any] | None = None
    ) -> None:
        super().__init__(init_cfg)
        self.features = DenseNet(block_config=tuple(depths)).features[:-1]

    def forward(self, images: Tensor) -> tuple[Tensor]:
        return (self.features(images),)
