"""Detection figures, on lesion images only, as in the D-Faster R-CNN paper."""

import contextlib
import io
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from mmbus.evaluation.predictions import Lesion
from mmbus.prepare.dataset import CLASSES

HIT_IOU = 0.5
PerImage = Sequence[Sequence[Lesion]]


def detection_scores(truth: PerImage, found: PerImage, threshold: float = 0.5) -> dict[str, float]:
    """Return COCO's ``ap``, ``ap50`` and ``ap75``, and the paper's ``sensitivity``.

    Sensitivity is the share of lesion images in which a box of either class, with a score of
    at least ``threshold``, has an IoU of at least 0.5 with a lesion.
    """
    pairs = [(t, f) for t, f in zip(truth, found, strict=True) if t]
    if not pairs:
        return dict.fromkeys(("ap", "ap50", "ap75", "sensitivity"), math.nan)
    with contextlib.redirect_stdout(io.StringIO()):
        judge = COCOeval(_coco([t for t, _ in pairs]), _coco([f for _, f in pairs]), "bbox")
        judge.evaluate()
        judge.accumulate()
        judge.summarize()
    hits = [_is_hit(t, [lesion for lesion in f if lesion.score >= threshold]) for t, f in pairs]
    ap, ap50, ap75 = judge.stats[:3].tolist()
    return {"ap": ap, "ap50": ap50, "ap75": ap75, "sensitivity": float(np.mean(hits))}


def _is_hit(truth: Sequence[Lesion], found: Sequence[Lesion]) -> bool:
    overlaps = coco_mask.iou([_xywh(f) for f in found], [_xywh(t) for t in truth], [0] * len(truth))
    return bool(np.any(np.asarray(overlaps) >= HIT_IOU))


def _xywh(lesion: Lesion) -> list[float]:
    x1, y1, x2, y2 = lesion.box
    return [x1, y1, x2 - x1, y2 - y1]


def _coco(images: PerImage) -> COCO:
    annotations: list[dict[str, Any]] = []
    for image, lesions in enumerate(images):
        for lesion in lesions:
            box = _xywh(lesion)
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": image,
                    "category_id": CLASSES.index(lesion.label),
                    "bbox": box,
                    "area": box[2] * box[3],
                    "score": lesion.score,
                    "iscrowd": 0,
                }
            )
    coco = COCO()
    coco.dataset = {
        "images": [{"id": image} for image in range(len(images))],
        "categories": [{"id": number} for number in range(len(CLASSES))],
        "annotations": annotations,
    }
    coco.createIndex()
    return coco
