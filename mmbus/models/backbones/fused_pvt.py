"""PVT on fused attention. Tokens are (B, H, W, C), which is also a channels-last image."""

from torch import Tensor, nn
from torch.nn import functional as F

from mmbus.errors import MmbusError
from mmbus.models.backbones.pvt import PVT
from mmbus.models.pointwise import pointwise
from mmbus.registry import register


@register("MODELS")
class FusedPVT(PVT):
    """``PVT``'s parameters and outputs, without its transposed copies or attention matrices."""

    def __init__(self, **kwargs: object) -> None:
        if kwargs.get("use_conv_ffn"):
            raise MmbusError("FusedPVT is version 1, without use_conv_ffn. Use type='PVT'.")
        super().__init__(**kwargs)

    def forward(self, images: Tensor) -> list[Tensor]:
        levels = []
        for embed, blocks, norm in self.layers:
            tokens, size = embed(images)
            grid = images.shape[0], *size, embed.embed_dims
            for block in blocks:
                if hasattr(block, "pos_embed"):
                    tokens = block(tokens, size)
                else:
                    tokens = _encode(block, tokens.reshape(grid)).flatten(1, 2)
            images = norm(tokens).reshape(grid).permute(0, 3, 1, 2)
            levels.append(images)
        return [levels[i] for i in sorted(self.out_indices)]


def _encode(block: nn.Module, tokens: Tensor) -> Tensor:
    tokens = tokens + block.attn.dropout_layer(_attend(block.attn, block.norm1(tokens)))
    widen, activate, drop, narrow, _ = block.ffn.layers
    hidden = drop(activate(pointwise(block.norm2(tokens), widen.weight, widen.bias)))
    return tokens + block.ffn.dropout_layer(drop(pointwise(hidden, narrow.weight, narrow.bias)))


def _attend(layer: nn.Module, tokens: Tensor) -> Tensor:
    attention, channels = layer.attn, layer.embed_dims
    context = tokens
    if layer.sr_ratio > 1:
        context = layer.norm(layer.sr(tokens.permute(0, 3, 1, 2)).permute(0, 2, 3, 1))
    parts = [channels, 2 * channels]
    weights = attention.in_proj_weight.split(parts)
    biases = (None, None) if attention.in_proj_bias is None else attention.in_proj_bias.split(parts)
    query = pointwise(tokens, weights[0], biases[0])
    key, value = pointwise(context, weights[1], biases[1]).split(channels, 3)
    heads = (
        each.reshape(each.shape[0], -1, attention.num_heads, attention.head_dim).transpose(1, 2)
        for each in (query, key, value)
    )
    mixed = F.scaled_dot_product_attention(*heads, dropout_p=attention.dropout * layer.training)
    mixed = mixed.transpose(1, 2).reshape(tokens.shape)
    return layer.proj_drop(pointwise(mixed, attention.out_proj.weight, attention.out_proj.bias))
