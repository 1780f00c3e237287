"""The Pyramid Vision Transformer, version 1."""

import math

from mmdet.models.backbones.pvt import PyramidVisionTransformer, pvt_convert
from mmengine.model import initialize
from torch import Tensor
from torch.nn import functional as F

from mmbus.models.weights import Weights
from mmbus.registry import register


@register("MODELS")
class PVT(PyramidVisionTransformer):
    """mmdet's PVT, which takes ``StrictPretrained`` weights at any ``pretrain_img_size``."""

    def init_weights(self) -> None:
        if self.init_cfg and self.init_cfg["type"] == "StrictPretrained":
            initialize(self, self.init_cfg)
        else:
            super().init_weights()

    def adapt_weights(self, weights: Weights) -> Weights:
        """Rename the PVT authors' tensors, and resize their position embeddings."""
        if "pos_embed1" in weights:
            weights = pvt_convert(weights)
        for name, module in self.named_modules():
            key = f"{name}.pos_embed"
            if key in weights:
                size = [int(length) for length in module.pos_shape]
                weights[key] = _resize_positions(weights[key], size)
        return weights


def _resize_positions(table: Tensor, size: list[int]) -> Tensor:
    """Resize the (1, tokens, C) embeddings of a square grid, and drop a class token before them."""
    side = math.isqrt(table.shape[1])
    grid = table[:, -side * side :].mT.unflatten(2, (side, side))
    return F.interpolate(grid, size, mode="bilinear").flatten(2).mT
