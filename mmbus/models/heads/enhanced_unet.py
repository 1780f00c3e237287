"""The decoder of UCapsNet's U-Net (section 4.1.2)."""

from collections.abc import Sequence
from typing import Any

import torch
from mmcv.cnn import ConvModule
from mmseg.models.decode_heads.decode_head import BaseDecodeHead
from torch import Tensor, nn
from torch.nn import functional as F

from mmbus.models.backbones.unet import HE_NORMAL
from mmbus.registry import register


class DecoderBlock(nn.Module):
    """A transposed convolution, the skip connection, two 3×3 convolutions, and dropout.

    ``layers`` may hold the ``conv_cfg`` and ``act_cfg`` of those two convolutions.
    """

    def __init__(
        self, deep: int, skip: int, width: int, dropout: float, norm_cfg: Any, **layers: Any
    ) -> None:
        super().__init__()
        self.up = nn.ConvTranspose2d(deep, width, 2, stride=2)
        self.convs = nn.Sequential(
            ConvModule(width + skip, width, 3, padding=1, norm_cfg=norm_cfg, **layers),
            ConvModule(width, width, 3, padding=1, norm_cfg=norm_cfg, **layers),
            nn.Dropout(dropout),
        )

    def forward(self, deep: Tensor, skip: Tensor) -> Tensor:
        deep = self.up(deep)
        if deep.shape[2:] != skip.shape[2:]:
            deep = F.interpolate(deep, skip.shape[2:], mode="bilinear")
        return self.convs(torch.cat([deep, skip], 1))


@register("MODELS", "mmseg")
class EnhancedUNetHead(BaseDecodeHead):
    """Decodes any encoder's pyramid to one channel of lesion logits.

    Args:
        in_channels: The width of each level, from fine to coarse.
        widths: The decoder's width at each level but the coarsest. By default the encoder's.
        dropout_ratio: Dropout after each block.
        threshold: The probability above which a pixel is lesion.
    """

    def __init__(
        self,
        in_channels: Sequence[int],
        widths: Sequence[int] | None = None,
        dropout_ratio: float = 0.1,
        threshold: float = 0.5,
        **kwargs: Any,
    ) -> None:
        widths = widths or in_channels[:-1]
        defaults = {
            "num_classes": 2,
            "out_channels": 1,
            "in_index": list(range(len(in_channels))),
            "loss_decode": [
                {"type": "mmseg.CrossEntropyLoss", "use_sigmoid": True},
                {"type": "mmseg.LesionDiceLoss"},
            ],
            "init_cfg": HE_NORMAL,
        }
        super().__init__(
            in_channels,
            widths[0],
            threshold=threshold,
            dropout_ratio=0,  # the blocks have their own
            input_transform="multiple_select",
            **(defaults | kwargs),
        )
        layers = {"conv_cfg": self.conv_cfg, "act_cfg": self.act_cfg}
        # Each block takes the output of the next coarser one, and the coarsest the encoder's.
        deep_widths = [*widths[1:], in_channels[-1]]
        skip_widths = in_channels[:-1]
        self.blocks = nn.ModuleList(
            DecoderBlock(deep, skip, width, dropout_ratio, self.norm_cfg, **layers)
            for deep, skip, width in zip(deep_widths, skip_widths, widths, strict=True)
        )

    def forward(self, inputs: Sequence[Tensor]) -> Tensor:
        *skips, deep = self._transform_inputs(inputs)
        for block, skip in zip(reversed(self.blocks), reversed(skips), strict=True):
            deep = block(deep, skip)
        return self.cls_seg(deep).float()

    def loss_by_feat(self, seg_logits: Tensor, batch_data_samples: list[Any]) -> dict[str, Tensor]:
        losses = super().loss_by_feat(seg_logits, batch_data_samples)
        del losses["acc_seg"]  # with one channel, mmseg's accuracy is the share of background
        return losses
