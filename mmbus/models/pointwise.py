"""A linear layer on the fastest kernel of its device."""

import torch
from torch import Tensor
from torch.nn import functional as F


def pointwise(tokens: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """Map (B, H, W, C) to (B, H, W, D), by a (D, C) or (D, C, 1, 1) weight.

    On a CPU this is a convolution: oneDNN's are twice as fast as MKL's matrix products on AMD.
    An export keeps the product, which ONNX Runtime quantises without calibration.
    """
    weight = weight.flatten(1)
    if tokens.device.type != "cpu" or torch.jit.is_tracing():
        return F.linear(tokens, weight, bias)
    return F.conv2d(tokens.permute(0, 3, 1, 2), weight[..., None, None], bias).permute(0, 2, 3, 1)
