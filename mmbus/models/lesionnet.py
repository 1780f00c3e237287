"""One network for a scan's lesions: their masks, boxes and diagnoses."""

from typing import Any

import torch
from mmengine.model import BaseModel
from mmengine.registry import MODELS
from mmengine.structures import PixelData
from torch import Tensor

from mmbus.findings.decoding import decide
from mmbus.findings.evidence import Evidence
from mmbus.models.heads.lesion import Logits
from mmbus.registry import register

BLACK = 4


@register("MODELS", "mmseg")
class LesionNet(BaseModel):
    """Takes grey scans, (B, 1, H, W). ``backbone`` gets them in three channels.

    With ``standardise`` they run from 0 to 255, and lose their own brightness and contrast here.
    """

    def __init__(
        self,
        backbone: dict[str, Any],
        head: dict[str, Any],
        standardise: bool = True,
        data_preprocessor: dict[str, Any] | None = None,
        **_: None,
    ) -> None:
        super().__init__(data_preprocessor)
        self.standardise = standardise
        self.backbone = MODELS.build(backbone)
        self.head = MODELS.build(head)

    def forward(self, inputs: Tensor, data_samples: Any = None, mode: str = "tensor") -> Any:
        scans = _standardised(inputs) if self.standardise else inputs
        logits = self.head(scans, self.backbone(scans.expand(-1, 3, -1, -1)))
        if mode == "loss":
            masks = torch.stack([sample.gt_sem_seg.data for sample in data_samples]).float()
            malignant = masks.new_tensor([sample.label == "malignant" for sample in data_samples])
            return self.head.loss(logits, masks, malignant)
        logits = self.head.calibrated(logits)
        return logits if mode == "tensor" else _describe(logits, data_samples)


def _standardised(scans: Tensor) -> Tensor:
    """Black borders don't count."""
    lit = (scans > BLACK).float()
    lit = lit / lit.sum((2, 3), keepdim=True).clamp(min=1)
    scans = scans - (scans * lit).sum((2, 3), keepdim=True)
    return scans / ((scans**2 * lit).sum((2, 3), keepdim=True).sqrt() + BLACK / 2)


def _describe(logits: Logits, samples: list[Any]) -> list[Any]:
    """Give each sample its ``evidence``, and ``pred_sem_seg`` for mmseg's own tools."""
    arrays = (each.detach().cpu().numpy() for each in logits)
    for sample, lesion, malignancy, presence in zip(samples, *arrays, strict=True):
        sample.evidence = Evidence.of_maps(sample.ori_shape, lesion[0], malignancy[0], presence)
        mask = torch.from_numpy(decide(sample.evidence).mask)
        sample.pred_sem_seg = PixelData(data=mask[None].long())
    return samples
