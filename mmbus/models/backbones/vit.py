"""A plain vision transformer from timm, such as DINOv2, as a backbone."""

from collections.abc import Sequence
from typing import Any

import timm
from mmengine.model import BaseModule
from timm.layers import resample_abs_pos_embed
from torch import Tensor, nn

from mmbus.models.weights import Weights
from mmbus.registry import register


@register("MODELS")
class TimmViT(BaseModule):
    """Returns the patch tokens after the blocks ``out_indices``, as (B, C, H, W) maps.

    Later blocks are dropped, and the first ``frozen_blocks`` don't learn, nor do the embeddings.
    Other arguments, such as ``img_size``, go to ``timm.create_model``.
    """

    def __init__(
        self,
        name: str,
        out_indices: Sequence[int],
        frozen_blocks: int = 0,
        init_cfg: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(init_cfg)
        self.out_indices = list(out_indices)
        self.model = timm.create_model(name, depth=max(out_indices) + 1, num_classes=0, **kwargs)
        self.model.norm = nn.Identity()
        if frozen_blocks:
            self.model.requires_grad_(False).blocks[frozen_blocks:].requires_grad_(True)
        for module in self.model.modules():
            module.is_init = True  # or MMEngine would call timm's own init_weights afterwards

    def forward(self, images: Tensor) -> list[Tensor]:
        for block in self.model.blocks:
            block.attn.fused_attn = images.is_cuda  # on a CPU, plain products train faster
        return self.model.forward_intermediates(images, self.out_indices, intermediates_only=True)

    def adapt_weights(self, weights: Weights) -> Weights:
        """Resize the position embedding to this model's grid."""
        weights = {f"model.{name}": tensor for name, tensor in weights.items()}
        if "model.pos_embed" in weights:
            weights["model.pos_embed"] = resample_abs_pos_embed(
                weights["model.pos_embed"].float(),
                self.model.patch_embed.grid_size,
                num_prefix_tokens=0 if self.model.no_embed_class else self.model.num_prefix_tokens,
            )
        return weights
