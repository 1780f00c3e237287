"""Detections matched to lesions by COCO's rules, and the curves that follow from that.

``weights`` are the bootstrap's: (R, N), how often each of N images counts in each of R draws.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from mmbus.data.lesions import Lesion
from mmbus.evaluation.bootstrap import ratio
from mmbus.findings.boxes import iou

PerImage = Sequence[Sequence[Lesion]]
IOUS = np.linspace(0.5, 0.95, 10)  # COCO's thresholds
IOU_50, IOU_75 = 0, 5  # the places of 0.50 and 0.75 among them
MAX_DETECTIONS = 100  # of an image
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
        lesions = weights @ self.lesions
        if not lesions.any():
            return np.full((len(IOUS), len(weights)), np.nan)
        ranking = self._within(weights)
        # Recall rises only at a true positive, so the curve is needed only there.
        places = np.flatnonzero(ranking.hit.any(axis=0))
        detections_so_far = np.maximum(ranking._count_up_to(places, weights), 1)
        counts = weights[:, ranking.image[places]]
        rows = []
        for hit in ranking.hit[:, places]:
            true_so_far = counts[:, hit].cumsum(axis=1, dtype=float)
            precision = true_so_far / detections_so_far[:, hit]
            recall = true_so_far / np.maximum(lesions[:, None], 1)
            rows.append(_mean_precision(precision, recall))
        return np.where(lesions > 0, rows, np.nan)

    def curve(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the (R, D') counts of true and false positives at IoU 0.5, per distinct score."""
        ranking = self._within(weights)
        return ranking._true_and_false(ranking._last_of_each_score(), weights)

    def sensitivities(self, weights: np.ndarray, rates: Sequence[float]) -> list[np.ndarray]:
        """Return the share of lesions detected within each rate of false positives per image."""
        ranking = self._within(weights)
        places = ranking._last_of_each_score()
        has_new_hit = np.diff(ranking.hit[IOU_50].cumsum()[places], prepend=0) > 0
        true, false = ranking._true_and_false(places[has_new_hit], weights)
        images = weights.sum(axis=1, keepdims=True)
        lesions = weights @ self.lesions
        shares = []
        for rate in rates:
            within_rate = false <= rate * images
            most_detected = (true * within_rate).max(axis=1, initial=0)
            shares.append(ratio(most_detected, lesions))
        return shares

    def _last_of_each_score(self) -> np.ndarray:
        return np.flatnonzero(np.diff(self.score, append=-np.inf) < 0)

    def _true_and_false(
        self, places: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        true = self._count_up_to(places, weights, self.hit[IOU_50])
        return true, self._count_up_to(places, weights) - true

    def _count_up_to(
        self, places: np.ndarray, weights: np.ndarray, among: np.ndarray | None = None
    ) -> np.ndarray:
        """Return (R, P): how many detections count, from the first to each of P rising places."""
        among = np.ones(len(self.image), bool) if among is None else among
        # A row for each stretch that ends at a place, with its detections by image.
        starts = np.append(0, places + 1)
        stretches = csr_array(
            (among.astype(weights.dtype), self.image, starts), (len(places), len(self.lesions))
        )
        return (stretches @ weights.T).T.cumsum(axis=1)

    def _within(self, weights: np.ndarray) -> "Ranking":
        """Leave out the images that never count, so that a small stratum is quick to score."""
        kept = np.asarray(weights.any(axis=0))[self.image]
        return Ranking(self.image[kept], self.score[kept], self.hit[:, kept], self.lesions)


def _mean_precision(precision: np.ndarray, recall: np.ndarray) -> np.ndarray:
    """Average each row's curve over COCO's 101 levels of recall.

    A level takes the best precision at that recall or a higher one, and 0 if it is never reached.
    """
    best_from_here = np.maximum.accumulate(precision[:, ::-1], axis=1)[:, ::-1]
    nearest = (recall * 100 + 0.5).astype(int)
    levels_reached = nearest + (recall >= _RECALLS[nearest])
    new_levels = np.diff(levels_reached, prepend=0)
    return (best_from_here * new_levels).sum(axis=1) / len(_RECALLS)


def rank(truth: PerImage, found: PerImage, label: str | None) -> Ranking:
    """Match one class, or with ``None`` all lesions whatever their class."""
    if label is not None:
        truth, found = _of_class(truth, label), _of_class(found, label)
    best = [sorted(each, key=lambda box: -box.score)[:MAX_DETECTIONS] for each in found]
    images = np.repeat(np.arange(len(best)), [len(each) for each in best])
    scores = np.array([box.score for each in best for box in each])
    hits = np.hstack([_match(*pair) for pair in zip(truth, best, strict=True)])
    order = np.argsort(-scores, kind="stable")
    return Ranking(
        image=images[order],
        score=scores[order],
        hit=hits[:, order],
        lesions=np.array([len(lesions) for lesions in truth], float),
    )


def _match(lesions: Sequence[Lesion], detections: Sequence[Lesion]) -> np.ndarray:
    """Return (IOUS, D): which of one image's detections, best first, are true positives.

    At each threshold, a detection takes the lesion that it overlaps most among those still free.
    """
    hit = np.zeros((len(IOUS), len(detections)), bool)
    if not lesions or not detections:
        return hit
    # Of two lesions with the same overlap, COCO takes the later one.
    overlaps = iou([each.box for each in detections], [each.box for each in reversed(lesions)])
    free = np.ones((len(IOUS), len(lesions)), bool)
    for number in np.flatnonzero(overlaps.max(axis=1) >= IOUS[0]):
        offered = overlaps[number] * free
        hit[:, number] = is_hit = offered.max(axis=1) >= IOUS
        free[is_hit, offered.argmax(axis=1)[is_hit]] = False
    return hit


def _of_class(images: PerImage, label: str) -> PerImage:
    return [[lesion for lesion in lesions if lesion.label == label] for lesions in images]
