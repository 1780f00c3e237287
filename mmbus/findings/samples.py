"""From the data samples of mmdet, mmseg and mmpretrain to evidence and predictions."""

from dataclasses import replace
from typing import Any

import numpy as np

from mmbus.data.dataset import CLASSES
from mmbus.data.lesion_masks import LesionMask
from mmbus.data.lesions import Lesion
from mmbus.findings.decoding import decide
from mmbus.findings.evidence import Evidence
from mmbus.findings.predictions import Prediction

_TINY = 1e-7


def to_prediction(sample: dict[str, Any], threshold: float | None = None) -> Prediction:
    """Convert a data sample, given as a dict. ``threshold`` is that of a model that diagnoses.

    The sample keeps its ``prediction``, so it is decoded once however many metrics ask.
    """
    if "prediction" not in sample:
        sample["prediction"] = decide(to_evidence(sample))
    return sample["prediction"].called_at(threshold)


def to_evidence(sample: dict[str, Any]) -> Evidence:
    if "evidence" in sample:
        return sample["evidence"]
    if "pred_instances" in sample:
        return _from_instances(sample["pred_instances"], sample["ori_shape"])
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


def _from_instances(instances: dict[str, Any], shape: tuple[int, int]) -> Evidence:
    """mmdet gives boxes and any masks at the scan's size. An empty mask leaves just its box."""
    boxes, scores, labels = (instances[key].tolist() for key in ("bboxes", "scores", "labels"))
    detections = [
        Lesion(box, score, CLASSES[label])
        for box, score, label in zip(boxes, scores, labels, strict=True)
    ]
    if "masks" not in instances:
        return Evidence(detections)
    masks = [LesionMask.cropped(mask) for mask in instances["masks"].bool().cpu().numpy()]
    outlined = [
        replace(detection, mask=mask) if mask.pixels.size else detection
        for detection, mask in zip(detections, masks, strict=True)
    ]
    return Evidence(outlined, mask_shape=(shape[0], shape[1]))
