"""UCapsNet's two trained stages as one model."""

from typing import Any

import numpy as np
from mmengine.model import BaseModel

from mmbus.errors import MmbusError
from mmbus.models.scan_model import ScanModel
from mmbus.registry import register


@register("MODELS", "mmseg")
class UCapsNet(BaseModel):
    """A scan in, a mask and a probability out. An empty mask is not classified.

    ``segmenter`` and ``classifier`` are the arguments of a :class:`ScanModel` each.
    """

    def __init__(
        self,
        segmenter: dict[str, Any],
        classifier: dict[str, Any],
        pretrained: None = None,
        train_cfg: None = None,
    ) -> None:
        super().__init__()
        if pretrained or train_cfg:  # mmseg's init_model sets both to None
            raise MmbusError("UCapsNet has no pretrained or train_cfg. Set them in a stage.")
        self.segmenter = ScanModel(**segmenter)
        self.classifier = ScanModel(**classifier)

    def test_step(self, data: dict[str, Any]) -> list[Any]:
        """The inputs are whole BGR scans, as (3, H, W): each stage resizes them its own way."""
        for image, sample in zip(data["inputs"], data["data_samples"], strict=True):
            scan = np.ascontiguousarray(image.permute(1, 2, 0).cpu().numpy())
            segmented = self.segmenter(scan)
            sample.pred_sem_seg, sample.seg_logits = segmented.pred_sem_seg, segmented.seg_logits
            mask = sample.pred_sem_seg.data[0].cpu().numpy() > 0
            if mask.any():
                sample.pred_score = self.classifier(scan, lesion_mask=mask).pred_score
        return data["data_samples"]

    val_step = test_step

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        raise MmbusError("UCapsNet's stages train apart. Train it with: mmbus train ucapsnet_busi")
