"""Two backbones side by side."""

from typing import Any

from mmengine.model import BaseModule
from mmengine.registry import MODELS
from torch import Tensor

from mmbus.registry import register

Pyramid = tuple[Tensor, ...]


@register("MODELS")
class DualBackbone(BaseModule):
    """Runs two backbones on the same images, and returns both pyramids for ``ConcatFuse``."""

    def __init__(
        self, first: dict[str, Any], second: dict[str, Any], init_cfg: dict[str, Any] | None = None
    ) -> None:
        super().__init__(init_cfg)
        self.first = MODELS.build(first)
        self.second = MODELS.build(second)

    def forward(self, images: Tensor) -> tuple[Pyramid, Pyramid]:
        return tuple(self.first(images)), tuple(self.second(images))
