"""The Pyramid Vision Transformer, version 1."""

import math

from mmdet.models.backbones.pvt import PyramidVisionTransformer, pvt_convert
from mmengine.model import initialize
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
            if (table := weights.get(f"{name}.pos_embed")) is not None:
                side = math.isqrt(table.shape[1])
                grid = table[:, -side * side :].mT.unflatten(2, (side, side))
                size = [int(length) for length in module.pos_shape]
                resized = F.interpolate(grid, size, mode="bilinear")
                weights[f"{name}.pos_embed"] = resized.flatten(2).mT
        return weights
