"""A box head that reads RoI features in the layout that ``GatherRoIExtractor`` leaves them in."""

import torch
from mmdet.models import Shared2FCBBoxHead
from torch import Tensor
from torch.nn import functional as F

from mmbus.models.pointwise import pointwise
from mmbus.registry import register


@register("MODELS", "mmdet")
class WindowBBoxHead(Shared2FCBBoxHead):
    """``Shared2FCBBoxHead``, whose first layer on a CPU is a convolution over the whole window.

    That saves a transposed copy of the features, and runs on a faster kernel (see ``pointwise``).
    """

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        plain = self.with_cls and self.with_reg and not self.with_avg_pool
        if x.device.type != "cpu" or torch.jit.is_tracing() or not plain:
            return super().forward(x)
        first, second = self.shared_fcs
        hidden = F.conv2d(x, first.weight.unflatten(1, x.shape[1:]), first.bias).flatten(1).relu()
        hidden = pointwise(hidden[None, None], second.weight, second.bias)[0, 0].relu()
        return self.fc_cls(hidden), self.fc_reg(hidden)
