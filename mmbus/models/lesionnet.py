"""One network for a scan's lesions: their masks, boxes and diagnoses."""

from collections.abc import Sequence
from typing import Any

import torch
from mmengine.model import BaseModel
from mmengine.registry import MODELS
from mmengine.structures import PixelData
from torch import Tensor

from mmbus.errors import MmbusError
from mmbus.findings.decoding import decide
from mmbus.findings.evidence import Evidence
from mmbus.models.heads.lesion import Logits
from mmbus.registry import register

BLACK = 4


@register("MODELS", "mmseg")
class LesionNet(BaseModel):
    """Looks once at grey scans, (B, 1, H, W). ``backbone`` gets them in three channels.

    With ``standardise`` they run from 0 to 255, and lose their own brightness and contrast here.
    ``train_cfg`` and ``pretrained`` stay ``None``, to which mmseg's ``init_model`` sets them.
    """

    def __init__(
        self,
        backbone: dict[str, Any],
        head: dict[str, Any],
        neck: dict[str, Any] | None = None,
        standardise: bool = True,
        data_preprocessor: dict[str, Any] | None = None,
        init_cfg: dict[str, Any] | None = None,
        train_cfg: None = None,
        pretrained: None = None,
    ) -> None:
        if train_cfg or pretrained:
            raise MmbusError("LesionNet takes no model.train_cfg and no model.pretrained.")
        super().__init__(data_preprocessor, init_cfg)
        self.standardise = standardise
        self.backbone = MODELS.build(backbone)
        self.neck = MODELS.build(neck) if neck else None
        self.head = MODELS.build(head)

    def forward(self, inputs: Tensor, data_samples: Any = None, mode: str = "tensor") -> Any:
        if mode == "loss":
            masks = torch.stack([sample.gt_sem_seg.data for sample in data_samples]).float()
            malignant = masks.new_tensor([sample.label == "malignant" for sample in data_samples])
            return self.loss(inputs, masks, malignant)
        if mode == "predict":
            return self.predict(inputs, data_samples)
        return self.logits(inputs)

    def encode(self, inputs: Tensor) -> tuple[Tensor, Sequence[Tensor]]:
        """Return the scans as the head takes them, and the encoder's maps."""
        scans = _standardised(inputs) if self.standardise else inputs
        maps = self.backbone(scans.expand(-1, 3, -1, -1))
        return scans, maps if self.neck is None else self.neck(maps)

    def logits(self, inputs: Tensor) -> Logits:
        return self.head.calibrated(self.head(*self.encode(inputs)))

    def loss(self, inputs: Tensor, masks: Tensor, malignant: Tensor) -> dict[str, Tensor]:
        return self.head.loss(self.head(*self.encode(inputs)), masks, malignant)

    def predict(self, inputs: Tensor, samples: list[Any]) -> list[Any]:
        """Give each sample its ``evidence`` and ``prediction``, and ``pred_sem_seg`` for mmseg."""
        for scan, sample in zip(inputs, samples, strict=True):
            sample.evidence = self.evidence(scan[None], sample)
            sample.prediction = decide(sample.evidence)
            mask = torch.from_numpy(sample.prediction.mask)
            sample.pred_sem_seg = PixelData(data=mask[None].long())
        return samples

    def evidence(self, scan: Tensor, sample: Any) -> Evidence:
        return Evidence.of_maps(sample.ori_shape, *self.logits(scan).of_one_scan())


def _standardised(scans: Tensor) -> Tensor:
    """Black borders don't count."""
    lit = (scans > BLACK).float()
    lit = lit / lit.sum((2, 3), keepdim=True).clamp(min=1)
    scans = scans - (scans * lit).sum((2, 3), keepdim=True)
    return scans / ((scans**2 * lit).sum((2, 3), keepdim=True).sqrt() + BLACK / 2)
