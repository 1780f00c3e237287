"""timm's models as backbones that download nothing until ``init_weights``."""

from typing import Any

import timm
from mmengine.model import BaseModule
from torch import Tensor

from mmbus.models.weights import Weights
from mmbus.registry import register


@register("MODELS")
class TimmBackbone(BaseModule):
    """Returns a timm model's feature pyramid, or with ``pyramid=False`` only its final features.

    Give it weights with ``init_cfg=dict(type="StrictPretrained", checkpoint="hf://timm/...")``.
    Other arguments, such as ``out_indices``, go to ``timm.create_model``. Swin needs
    ``strict_img_size=False`` for scans of any size. The maps are always (B, C, H, W).
    """

    def __init__(
        self, name: str, pyramid: bool = True, init_cfg: dict[str, Any] | None = None, **kwargs: Any
    ) -> None:
        super().__init__(init_cfg)
        self.pyramid = pyramid
        kind = {"features_only": True} if pyramid else {"num_classes": 0}
        model = timm.create_model(name, pretrained=False, **kind, **kwargs)
        for module in model.modules():
            module.is_init = True  # or MMEngine would call timm's own init_weights afterwards
        if hasattr(model, "pre_logits"):
            del model.pre_logits  # VGG's dense layers, which the features don't pass through
        self.model = model

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        maps = self.model(images) if self.pyramid else [self.model.forward_features(images)]
        if getattr(self.model, "output_fmt", None) == "NHWC":  # as in Swin
            maps = [each.permute(0, 3, 1, 2) for each in maps]
        return tuple(maps)

    def adapt_weights(self, weights: Weights) -> Weights:
        """For a pyramid timm flattens the names: ``features.conv0`` becomes ``features_conv0``."""
        names = {name.replace(".", "_"): f"model.{name}" for name in self.model.state_dict()}
        return {names.get(name.replace(".", "_"), name): value for name, value in weights.items()}
