"""LesionNet's head: where the lesions are, whether there is one, and how malignant each looks."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import torch
from mmcv.cnn import ConvModule
from mmengine.model import BaseModule
from timm.layers import LayerNorm2d
from torch import Tensor, nn
from torch.nn import functional as F

from mmbus.models.heads.enhanced_unet import DecoderBlock
from mmbus.models.losses.dice import LesionDiceLoss
from mmbus.registry import register

_NORM = {"type": "BN"}
_STEEPNESS, _PRESENCE_SHARE = 2.0, 0.1


class Logits(NamedTuple):
    """``lesion`` and ``malignancy`` are (B, 1, H, W) maps of any size, and ``presence`` is (B,)."""

    lesion: Tensor
    malignancy: Tensor
    presence: Tensor


@register("MODELS", "mmseg")
class LesionHead(BaseModule):
    """Decodes the encoder's maps with UCapsNet's decoder blocks, and classifies from the last.

    The skip connections come from a few convolutions over the image, since a transformer has no
    fine levels. A lesion's log-odds of malignancy are the mean of a map over its mask, divided by
    ``temperature``, which ``CalibrationHook`` fits.

    Args:
        in_channels: The width of each of the encoder's maps.
        widths: The decoder's width at strides 2, 4 and 8, and then that of the fused maps.
        smoothing: Label smoothing of the diagnosis.
        diagnosis_weight, presence_weight: The weights of those losses beside the mask's.
        bar: How sure a mask must be for the scan to count as holding a lesion, in mean log-odds.
            With ``None`` the presence output decides alone.
    """

    def __init__(
        self,
        in_channels: Sequence[int],
        widths: Sequence[int] = (16, 32, 64, 128),
        smoothing: float = 0.05,
        diagnosis_weight: float = 0.5,
        presence_weight: float = 0.5,
        bar: float | None = None,
        init_cfg: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(init_cfg)
        self.smoothing, self.bar = smoothing, bar
        self.weights = diagnosis_weight, presence_weight
        self.norms = nn.ModuleList(LayerNorm2d(channels) for channels in in_channels)
        self.fuse = nn.ModuleList(nn.Conv2d(channels, widths[-1], 1) for channels in in_channels)
        self.details = nn.ModuleList(
            ConvModule(narrow, wide, 3, stride=2, padding=1, norm_cfg=_NORM)
            for narrow, wide in pairwise([1, *widths[:-1]])
        )
        self.blocks = nn.ModuleList(
            DecoderBlock(deep, width, width, 0, _NORM) for width, deep in pairwise(widths)
        )
        self.lesion = nn.Conv2d(widths[0], 1, 1)
        self.malignancy = nn.Conv2d(in_channels[-1], 1, 1)
        self.presence = nn.Conv2d(2 * in_channels[-1], 1, 1)
        nn.init.constant_(self.lesion.bias, -2.5)  # lesions cover about a twelfth of the scans
        self.dice = LesionDiceLoss()
        self.register_buffer("temperature", torch.ones(()))

    def forward(self, images: Tensor, maps: Sequence[Tensor]) -> Logits:
        maps = [norm(each) for norm, each in zip(self.norms, maps, strict=True)]
        first, *others = (fuse(each) for fuse, each in zip(self.fuse, maps, strict=True))
        deep = sum((_resized(other, first) for other in others), first)
        skips = [images]
        for conv in self.details:
            skips.append(conv(skips[-1]))
        for block in reversed(self.blocks):
            deep = block(deep, skips.pop())
        lesion = self.lesion(deep).float()

        last = maps[-1]
        likely = _resized(lesion.detach(), last).flatten(2).softmax(2)
        pooled = torch.cat([last.mean((2, 3)), (last.flatten(2) * likely).sum(2)], 1)
        presence = self.presence(pooled[..., None, None]).flatten().float()
        return Logits(lesion, self.malignancy(last).float(), presence)

    def calibrated(self, logits: Logits) -> Logits:
        """On other hospitals' scans, a sure mask is a better sign of a lesion than presence."""
        lesion, malignancy, presence = logits
        if self.bar is not None:
            sureness = lesion.relu().sum((1, 2, 3)) / (lesion > 0).sum((1, 2, 3)).clamp(min=1)
            presence = _STEEPNESS * (sureness + _PRESENCE_SHARE * presence - self.bar)
        return Logits(lesion, malignancy / self.temperature, presence)

    def loss(self, logits: Logits, masks: Tensor, malignant: Tensor) -> dict[str, Tensor]:
        """``masks`` is (B, 1, H, W), and ``malignant`` (B,). Both are of 0.0 and 1.0."""
        lesion, present = _resized(logits.lesion, masks), masks.flatten(1).amax(1)
        # Pooling over the predicted mask too prepares the map for what it will meet.
        where = masks + lesion.detach().sigmoid()
        odds = (_resized(logits.malignancy, masks) * where).sum((1, 2, 3))
        odds = odds / where.sum((1, 2, 3)).clamp(min=1)
        target = malignant * (1 - 2 * self.smoothing) + self.smoothing
        diagnosis = F.binary_cross_entropy_with_logits(odds, target, present, reduction="sum")
        presence = F.binary_cross_entropy_with_logits(logits.presence, present)
        return {
            "loss_mask": F.binary_cross_entropy_with_logits(lesion, masks),
            "loss_dice": self.dice(lesion, masks),
            "loss_diagnosis": self.weights[0] * diagnosis / present.sum().clamp(min=1),
            "loss_presence": self.weights[1] * presence,
        }


def _resized(maps: Tensor, like: Tensor) -> Tensor:
    size = like.shape[2:]
    return maps if maps.shape[2:] == size else F.interpolate(maps, size, mode="bilinear")
