"""LesionNet's head: where the lesions are, whether there is one, and how malignant each looks."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from mmcv.cnn import ConvModule
from mmengine.model import BaseModule
from mmengine.registry import MODELS
from timm.layers import LayerNorm2d
from torch import Tensor, nn
from torch.nn import functional as F

from mmbus.models.heads.enhanced_unet import DecoderBlock
from mmbus.registry import register

Settings = dict[str, Any]
_BATCH_NORM = {"type": "BN"}
_BINARY_LOSS = {"type": "mmdet.CrossEntropyLoss", "use_sigmoid": True}
_MASK_LOSSES = (
    {
        "type": "mmseg.CrossEntropyLoss",
        "use_sigmoid": True,
        "avg_non_ignore": True,
        "loss_name": "loss_mask",
    },
    {"type": "mmseg.LesionDiceLoss"},
)
_STEEPNESS, _PRESENCE_SHARE = 2.0, 0.1


class Logits(NamedTuple):
    """``lesion`` and ``malignancy`` are (B, 1, H, W) maps of any size, and ``presence`` is (B,)."""

    lesion: Tensor
    malignancy: Tensor
    presence: Tensor

    def of_one_scan(self) -> tuple[np.ndarray, np.ndarray, float]:
        """Return a batch of one as two (H, W) arrays and a number."""
        lesion, malignancy, presence = (each.detach().cpu().numpy() for each in self)
        return lesion[0, 0], malignancy[0, 0], float(presence[0])


@register("MODELS", "mmseg")
class LesionHead(BaseModule):
    """Decodes the encoder's maps with UCapsNet's decoder blocks, and classifies from the last.

    The skip connections come from a few convolutions over the image, since a transformer has no
    fine levels. A lesion's log-odds of malignancy are the mean of a map over its mask, divided by
    ``temperature``, which ``CalibrationHook`` fits.

    Args:
        in_channels: The width of each of the encoder's maps.
        widths: The decoder's width at strides 2, 4 and 8, and then that of the fused maps.
        image_channels: The planes of the image: the scan, and any that describe a box on it.
        norm_cfg: The decoder's normalisation.
        loss_decode: mmseg's losses for the mask, each with a ``loss_name`` of its own.
        loss_diagnosis, loss_presence: mmdet's losses for one log-odds per scan.
        smoothing: Label smoothing of the diagnosis.
        diagnosis_weight, presence_weight: The weights of those losses beside the mask's.
        bar: The mean log-odds that a mask needs for the scan to count as holding a lesion. This
            misses cancers with ill-defined margins. With ``None`` the presence output decides.
    """

    def __init__(
        self,
        in_channels: Sequence[int],
        widths: Sequence[int] = (16, 32, 64, 128),
        image_channels: int = 1,
        norm_cfg: Settings = _BATCH_NORM,
        loss_decode: Settings | Sequence[Settings] = _MASK_LOSSES,
        loss_diagnosis: Settings = _BINARY_LOSS,
        loss_presence: Settings = _BINARY_LOSS,
        smoothing: float = 0.05,
        diagnosis_weight: float = 0.5,
        presence_weight: float = 0.5,
        bar: float | None = None,
        init_cfg: Settings | None = None,
    ) -> None:
        super().__init__(init_cfg)
        self.smoothing, self.bar = smoothing, bar
        self.diagnosis_weight, self.presence_weight = diagnosis_weight, presence_weight
        self.norms = nn.ModuleList(LayerNorm2d(channels) for channels in in_channels)
        self.fuse = nn.ModuleList(nn.Conv2d(channels, widths[-1], 1) for channels in in_channels)
        self.details = nn.ModuleList(
            ConvModule(narrow, wide, 3, stride=2, padding=1, norm_cfg=norm_cfg)
            for narrow, wide in pairwise([image_channels, *widths[:-1]])
        )
        self.blocks = nn.ModuleList(
            DecoderBlock(deep, width, width, 0, norm_cfg) for width, deep in pairwise(widths)
        )
        self.lesion = nn.Conv2d(widths[0], 1, 1)
        self.malignancy = nn.Conv2d(in_channels[-1], 1, 1)
        self.presence = nn.Conv2d(2 * in_channels[-1], 1, 1)
        nn.init.constant_(self.lesion.bias, -2.5)  # lesions cover about a twelfth of the scans
        mask_losses = [loss_decode] if isinstance(loss_decode, dict) else loss_decode
        self.loss_decode = nn.ModuleList(MODELS.build(each) for each in mask_losses)
        self.loss_diagnosis = MODELS.build(loss_diagnosis)
        self.loss_presence = MODELS.build(loss_presence)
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
        """Apply the temperature, and any ``bar``."""
        lesion, malignancy, presence = logits
        if self.bar is not None:
            sureness = lesion.relu().sum((1, 2, 3)) / (lesion > 0).sum((1, 2, 3)).clamp(min=1)
            presence = _STEEPNESS * (sureness + _PRESENCE_SHARE * presence - self.bar)
        return Logits(lesion, malignancy / self.temperature, presence)

    def loss(self, logits: Logits, masks: Tensor, malignant: Tensor) -> dict[str, Tensor]:
        """``masks`` is (B, 1, H, W), and ``malignant`` (B,). Both are of 0.0 and 1.0."""
        present = masks.flatten(1).amax(1)
        target = malignant * (1 - 2 * self.smoothing) + self.smoothing
        diagnosis = self.loss_diagnosis(
            _pooled_malignancy(logits, masks), target, present, present.sum().clamp(min=1)
        )
        presence = self.loss_presence(logits.presence, present)
        return self.mask_loss(logits, masks) | {
            "loss_diagnosis": self.diagnosis_weight * diagnosis,
            "loss_presence": self.presence_weight * presence,
        }

    def mask_loss(self, logits: Logits, masks: Tensor) -> dict[str, Tensor]:
        lesion, target = _resized(logits.lesion, masks), masks[:, 0].long()
        losses: dict[str, Tensor] = {}
        for loss in self.loss_decode:
            losses[loss.loss_name] = losses.get(loss.loss_name, 0) + loss(lesion, target)
        return losses


def _pooled_malignancy(logits: Logits, masks: Tensor) -> Tensor:
    """The map's mean over the true mask and over the predicted one, which a test will use."""
    where = masks + _resized(logits.lesion.detach(), masks).sigmoid()
    total = (_resized(logits.malignancy, masks) * where).sum((1, 2, 3))
    return total / where.sum((1, 2, 3)).clamp(min=1)


def _resized(maps: Tensor, like: Tensor) -> Tensor:
    size = like.shape[2:]
    return maps if maps.shape[2:] == size else F.interpolate(maps, size, mode="bilinear")
