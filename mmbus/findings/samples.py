"""From the data samples of mmdet, mmseg and mmpretrain to evidence and predictions."""

from typing import Any

import numpy as np

from mmbus.data.dataset import CLASSES
from mmbus.findings.decoding import decide
from mmbus.findings.evidence import Evidence
from mmbus.findings.predictions import Lesion, Prediction

_TINY = 1e-7


def to_prediction(sample: dict[str, Any], threshold: float | None = None) -> Prediction:
    """Convert a data sample, given as a dict. ``threshold`` is that of a model that diagnoses."""
    return decide(to_evidence(sample), threshold)


def to_evidence(sample: dict[str, Any]) -> Evidence:
    if "evidence" in sample:
        return sample["evidence"]
    if "pred_instances" in sample:
        columns = (sample["pred_instances"][key].tolist() for key in ("bboxes", "scores", "labels"))
        return Evidence([Lesion(box, s, CLASSES[k]) for box, s, k in zip(*columns, strict=True)])
    lesion = malignancy = None
    if "pred_sem_seg" in sample:
        # With one channel, mmseg's "logits" are probabilities. Its mask knows the threshold.
        values = sample["seg_logits"]["data"].float()
        odds = values[0].logit(_TINY) if len(values) == 1 else values[1] - values[0]
        sign = 2 * (sample["pred_sem_seg"]["data"][0] > 0) - 1
        lesion = (sign * (odds.abs() + 1e-5)).cpu().numpy()
    if "pred_score" in sample and sample.get("lesion_found", True):
        benign, malignant = np.log(np.maximum(sample["pred_score"].tolist(), 1e-30))
        malignancy = np.full((1, 1), malignant - benign, np.float32)
    return Evidence(None, lesion, malignancy)
