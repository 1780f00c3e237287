"""From the data samples of mmdet, mmseg and mmpretrain to a :class:`Prediction`."""

from typing import Any

from mmbus.evaluation.predictions import Lesion, Prediction
from mmbus.prepare.dataset import CLASSES


def to_prediction(sample: dict[str, Any], threshold: float | None = None) -> Prediction:
    """Convert a data sample, given as a dict. ``threshold`` is that of a model that diagnoses."""
    lesions = mask = p_malignant = None
    if "pred_instances" in sample:
        columns = (sample["pred_instances"][key].tolist() for key in ("bboxes", "scores", "labels"))
        lesions = [
            Lesion(box, score, CLASSES[label]) for box, score, label in zip(*columns, strict=True)
        ]
    if "pred_sem_seg" in sample:
        mask = sample["pred_sem_seg"]["data"][0].cpu().numpy() > 0
    if "pred_score" in sample and sample.get("lesion_found", True):
        p_malignant = float(sample["pred_score"][CLASSES.index("malignant")])
    return Prediction(lesions, mask, p_malignant, threshold)
