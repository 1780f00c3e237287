"""PVT on fused attention. Tokens are (B, H, W, C), which is also a channels-last image."""

import torch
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
        features = images
        for embed, blocks, norm in self.layers:
            tokens, size = embed(features)  # mmdet's layers take tokens as (B, H·W, C)
            grid_shape = features.shape[0], *size, embed.embed_dims
            for block in blocks:
                if hasattr(block, "pos_embed"):  # a stage starts with its position embedding
                    tokens = block(tokens, size)
                else:
                    tokens = _encode(block, tokens.reshape(grid_shape)).flatten(1, 2)
            features = norm(tokens).reshape(grid_shape).permute(0, 3, 1, 2)
            levels.append(features)
        return [levels[i] for i in sorted(self.out_indices)]


def _encode(block: nn.Module, tokens: Tensor) -> Tensor:
    """Compute what mmdet's ``PVTEncoderLayer`` does, with that block's weights."""
    attended = _attend(block.attn, block.norm1(tokens))
    tokens = tokens + block.attn.dropout_layer(attended)

    widen, activate, drop, narrow, _ = block.ffn.layers
    hidden = pointwise(block.norm2(tokens), widen.weight, widen.bias)
    hidden = drop(activate(hidden))
    hidden = drop(pointwise(hidden, narrow.weight, narrow.bias))
    return tokens + block.ffn.dropout_layer(hidden)


def _attend(layer: nn.Module, tokens: Tensor) -> Tensor:
    """Spatial-reduction attention: every token attends to a grid ``sr_ratio`` times coarser."""
    attention, channels = layer.attn, layer.embed_dims
    context = tokens
    if layer.sr_ratio > 1:
        reduced = layer.sr(tokens.permute(0, 3, 1, 2))
        context = layer.norm(reduced.permute(0, 2, 3, 1))

    # torch keeps the projections of the query, the key and the value in one matrix.
    widths = [channels, 2 * channels]
    query_weight, context_weight = attention.in_proj_weight.split(widths)
    query_bias = context_bias = None
    if attention.in_proj_bias is not None:
        query_bias, context_bias = attention.in_proj_bias.split(widths)
    query = pointwise(tokens, query_weight, query_bias)
    key, value = pointwise(context, context_weight, context_bias).split(channels, dim=3)

    mixed = _mix(
        _split_heads(query, attention),
        _split_heads(key, attention),
        _split_heads(value, attention),
        dropout=attention.dropout if layer.training else 0.0,
    )
    mixed = mixed.transpose(1, 2).reshape(tokens.shape)
    return layer.proj_drop(pointwise(mixed, attention.out_proj.weight, attention.out_proj.bias))


def _mix(query: Tensor, key: Tensor, value: Tensor, dropout: float) -> Tensor:
    """Scaled dot-product attention. On a CPU in bfloat16, plain products beat the fused kernel."""
    if query.device.type != "cpu" or query.dtype != torch.bfloat16:
        return F.scaled_dot_product_attention(query, key, value, dropout_p=dropout)
    weights = (query @ (key.mT * key.shape[-1] ** -0.5)).softmax(dim=-1)
    return F.dropout(weights, dropout) @ value


def _split_heads(tokens: Tensor, attention: nn.MultiheadAttention) -> Tensor:
    """Reshape (B, H, W, C) to (B, heads, H·W, C / heads)."""
    heads = tokens.reshape(tokens.shape[0], -1, attention.num_heads, attention.head_dim)
    return heads.transpose(1, 2)
