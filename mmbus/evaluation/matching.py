"""Detections matched to lesions by COCO's rules, and the curves that follow from that."""

import contextlib
import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from mmbus.evaluation.bootstrap import ratio
from mmbus.findings.predictions import Lesion

PerImage = Sequence[Sequence[Lesion]]
IOUS = 10  # 0.50, 0.55, ... 0.95
_RECALLS = np.linspace(0, 1, 101)


@dataclass(frozen=True)
class Ranking:
    """D detections by falling score. ``hit`` is (IOUS, D), and ``lesions`` counts per image."""

    image: np.ndarray
    score: np.ndarray
    hit: np.ndarray
    lesions: np.ndarray

    def average_precision(self, weights: np.ndarray) -> np.ndarray:
        """Return (IOUS, R): COCO's 101-point average precision."""
        some = self._within(weights)
        counted = weights[:, some.image]
        ranks, total = counted.cumsum(1), (weights @ self.lesions)[:, None]
        rows = []
        for hit in some.hit:
            found = counted[:, hit].cumsum(1, dtype=float)
            precision = found / np.maximum(ranks[:, hit], 1)
            best_from_here = np.maximum.accumulate(precision[:, ::-1], 1)[:, ::-1]
            reached = np.searchsorted(_RECALLS, found / np.maximum(total, 1), "right")
            rows.append((best_from_here * np.diff(reached, prepend=0)).sum(1) / len(_RECALLS))
        return np.where(total[:, 0] > 0, rows, np.nan)

    def curve(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the (R, D') counts of true and false detections at IoU 0.5, per distinct score."""
        some = self._within(weights)
        counted, last = weights[:, some.image], np.diff(some.score, append=-np.inf) < 0
        true = (counted * some.hit[0]).cumsum(1)[:, last]
        return true, counted.cumsum(1)[:, last] - true

    def sensitivities(self, weights: np.ndarray, rates: Sequence[float]) -> list[np.ndarray]:
        """Return the share of lesions found within each rate of false detections per image."""
        true, false = self.curve(weights)
        images, total = weights.sum(1, keepdims=True), weights @ self.lesions
        return [ratio((true * (false <= r * images)).max(1, initial=0), total) for r in rates]

    def _within(self, weights: np.ndarray) -> "Ranking":
        """Leave out the images that never count, so that a small stratum is quick to score."""
        kept = weights.any(0)[self.image]
        return Ranking(self.image[kept], self.score[kept], self.hit[:, kept], self.lesions)


def rank(truth: PerImage, found: PerImage, label: str | None) -> Ranking:
    """Match one class, or with ``None`` all lesions whatever their class."""
    with contextlib.redirect_stdout(io.StringIO()):
        judge = COCOeval(_coco(truth, label), _coco(found, label), "bbox")
        judge.params.areaRng, judge.params.maxDets = [[0, np.inf]], [100]
        judge.evaluate()
    images = [entry for entry in judge.evalImgs if entry]
    image = np.array([entry["image_id"] for entry in images for _ in entry["dtScores"]], int)
    score = np.array([score for entry in images for score in entry["dtScores"]])
    hit = np.hstack([np.zeros((IOUS, 0)), *(entry["dtMatches"] for entry in images)]) > 0
    lesions = np.array([sum(label in (None, each.label) for each in t) for t in truth], float)
    order = np.argsort(-score, kind="stable")
    return Ranking(image[order], score[order], hit[:, order], lesions)


def _coco(images: PerImage, label: str | None) -> COCO:
    chosen = [
        (i, each) for i, all_ in enumerate(images) for each in all_ if label in (None, each.label)
    ]
    annotations: list[dict[str, Any]] = []
    for number, (image, lesion) in enumerate(chosen, 1):
        x1, y1, x2, y2 = lesion.box
        shape = {"bbox": [x1, y1, x2 - x1, y2 - y1], "area": (x2 - x1) * (y2 - y1), "iscrowd": 0}
        annotations.append(
            {"id": number, "image_id": image, "category_id": 1, "score": lesion.score} | shape
        )
    coco = COCO()
    coco.dataset = {
        "images": [{"id": image} for image in range(len(images))],
        "categories": [{"id": 1}],
        "annotations": annotations,
    }
    coco.createIndex()
    return coco
