"""A vision transformer for images of several sizes, in PyTorch and in an export alike."""

import torch
from torch import Tensor
from torch.nn import functional as F

from mmbus.models.backbones.vit import TimmViT
from mmbus.registry import register


@register("MODELS")
class AnySizeViT(TimmViT):
    """Resizes its position embedding to each input, whose sides are multiples of the patch.

    timm's ``dynamic_img_size`` does the same with a filter that ONNX lacks. This takes the models
    of timm's ``VisionTransformer`` class, such as DINOv2.
    """

    def forward(self, images: Tensor) -> list[Tensor]:
        patches = self.model.patch_embed.proj(images)
        tokens = self.model.norm_pre(self._with_positions(patches))
        maps = []
        for index, block in enumerate(self.model.blocks):
            block.attn.fused_attn = images.is_cuda  # on a CPU, plain products train faster
            tokens = block(tokens)
            if index in self.out_indices:
                patch_tokens = tokens[:, self.model.num_prefix_tokens :]
                maps.append(patch_tokens.transpose(1, 2).reshape(patches.shape))
        return maps

    def _with_positions(self, patches: Tensor) -> Tensor:
        """From (B, C, H, W) patches to (B, N, C) tokens, led by the class token and registers."""
        model = self.model
        prefix = [token for token in (model.cls_token, model.reg_token) if token is not None]
        prefix, positions = torch.cat(prefix, 1), model.pos_embed
        if not model.no_embed_class:
            prefix = prefix + positions[:, : model.num_prefix_tokens]
            positions = positions[:, model.num_prefix_tokens :]
        grid = positions.transpose(1, 2).reshape(1, -1, *model.patch_embed.grid_size)
        patches = patches + F.interpolate(grid, patches.shape[2:], mode="bilinear")
        tokens = patches.flatten(2).transpose(1, 2)
        return torch.cat([prefix.expand(tokens.shape[0], -1, -1), tokens], 1)
