"""Detections matched to lesions by COCO's rules, and the curves that follow from that.

``weights`` are the bootstrap's: (R, N), how often each of N images counts in each of R draws.
"""

import contextlib
import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from mmbus.data.lesions import Lesion
from mmbus.evaluation.bootstrap import ratio

PerImage = Sequence[Sequence[Lesion]]
IOUS = 10  # COCO's thresholds: 0.50, 0.55, ... 0.95
IOU_50, IOU_75 = 0, 5  # the places of 0.50 and 0.75 among them
_RECALLS = np.linspace(0, 1, 101)


@dataclass(frozen=True)
class Ranking:
    """The D detections of all images, by falling score."""

    image: np.ndarray  # (D,): the number of each one's image
    score: np.ndarray  # (D,)
    hit: np.ndarray  # (IOUS, D): whether it is a true positive at each threshold
    lesions: np.ndarray  # (N,): how many lesions each image has

    def average_precision(self, weights: np.ndarray) -> np.ndarray:
        """Return (IOUS, R): COCO's 101-point average precision."""
        ranking = self._within(weights)
        counts = weights[:, ranking.image]  # (R, D): how often each detection counts
        detections_so_far = counts.cumsum(axis=1)
        lesions = weights @ self.lesions
        rows = []
        for hit in ranking.hit:
            # Recall rises only at a true positive, so the curve is needed only there.
            true_so_far = counts[:, hit].cumsum(axis=1, dtype=float)
            precision = true_so_far / np.maximum(detections_so_far[:, hit], 1)
            recall = true_so_far / np.maximum(lesions[:, None], 1)
            rows.append(_mean_precision(precision, recall))
        return np.where(lesions > 0, rows, np.nan)

    def curve(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the (R, D') counts of true and false positives at IoU 0.5, per distinct score."""
        ranking = self._within(weights)
        counts = weights[:, ranking.image]
        last_of_its_score = np.diff(ranking.score, append=-np.inf) < 0
        detections = counts.cumsum(axis=1)[:, last_of_its_score]
        true = (counts * ranking.hit[IOU_50]).cumsum(axis=1)[:, last_of_its_score]
        return true, detections - true

    def sensitivities(self, weights: np.ndarray, rates: Sequence[float]) -> list[np.ndarray]:
        """Return the share of lesions detected within each rate of false positives per image."""
        true, false = self.curve(weights)
        images = weights.sum(axis=1, keepdims=True)
        lesions = weights @ self.lesions
        shares = []
        for rate in rates:
            within_rate = false <= rate * images
            most_detected = (true * within_rate).max(axis=1, initial=0)
            shares.append(ratio(most_detected, lesions))
        return shares

    def _within(self, weights: np.ndarray) -> "Ranking":
        """Leave out the images that never count, so that a small stratum is quick to score."""
        counted_images = np.flatnonzero(weights.any(axis=0))
        kept = np.isin(self.image, counted_images)
        return Ranking(self.image[kept], self.score[kept], self.hit[:, kept], self.lesions)


def _mean_precision(precision: np.ndarray, recall: np.ndarray) -> np.ndarray:
    """Average each row's curve over COCO's 101 levels of recall.

    A level takes the best precision at that recall or a higher one, and 0 if it is never reached.
    """
    best_from_here = np.maximum.accumulate(precision[:, ::-1], axis=1)[:, ::-1]
    levels_reached = np.searchsorted(_RECALLS, recall, side="right")
    new_levels = np.diff(levels_reached, prepend=0)
    return (best_from_here * new_levels).sum(axis=1) / len(_RECALLS)


def rank(truth: PerImage, found: PerImage, label: str | None) -> Ranking:
    """Match one class, or with ``None`` all lesions whatever their class."""
    if label is not None:
        truth, found = _of_class(truth, label), _of_class(found, label)
    with contextlib.redirect_stdout(io.StringIO()):
        evaluator = COCOeval(_as_coco(truth), _as_coco(found), "bbox")
        evaluator.params.areaRng = [[0, np.inf]]
        evaluator.params.maxDets = [100]
        evaluator.evaluate()

    images: list[int] = []
    scores: list[float] = []
    matches = [np.zeros((IOUS, 0))]  # the id of the lesion that each detection found, or 0
    for result in evaluator.evalImgs:
        if result:  # an image with neither lesions nor detections has None
            images += [result["image_id"]] * len(result["dtScores"])
            scores += result["dtScores"]
            matches.append(result["dtMatches"])
    order = np.argsort(-np.array(scores), kind="stable")
    return Ranking(
        image=np.array(images, int)[order],
        score=np.array(scores)[order],
        hit=np.hstack(matches)[:, order] > 0,
        lesions=np.array([len(lesions) for lesions in truth], float),
    )


def _of_class(images: PerImage, label: str) -> PerImage:
    return [[lesion for lesion in lesions if lesion.label == label] for lesions in images]


def _as_coco(images: PerImage) -> COCO:
    """Return the lesions as a COCO data set of one category."""
    annotations: list[dict[str, Any]] = []
    for image, lesions in enumerate(images):
        for lesion in lesions:
            x1, y1, x2, y2 = lesion.box
            width, height = x2 - x1, y2 - y1
            annotation = {
                "id": len(annotations) + 1,  # 0 means no match
                "image_id": image,
                "category_id": 1,
                "score": lesion.score,
                "bbox": [x1, y1, width, height],
                "area": width * height,
                "iscrowd": 0,
            }
            annotations.append(annotation)
    coco = COCO()
    coco.dataset = {
        "images": [{"id": image} for image in range(len(images))],
        "categories": [{"id": 1}],
        "annotations": annotations,
    }
    coco.createIndex()
    return coco
