"""Boxes on the same spot. A box is x1, y1, x2, y2."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from mmbus.data.dataset import CLASSES
from mmbus.data.lesion_masks import vote
from mmbus.data.lesions import Lesion
from mmbus.findings.predictions import call

SAME_BOX = 0.55
SAME_SPOT = 0.6
# A detector drops scores under 0.01, so a class without a box is given half of that.
UNSEEN_SCORE = 0.005
Boxes = Sequence[Sequence[float]] | np.ndarray


def iou(first: Boxes, second: Boxes) -> np.ndarray:
    """Return the (N, M) intersections over unions."""
    shared, a, b = _areas(first, second)
    return shared / np.maximum(a + b - shared, 1e-9)


def cover(first: Boxes, second: Boxes) -> np.ndarray:
    """Return the (N, M) shares of the smaller box that lie in the larger."""
    shared, a, b = _areas(first, second)
    return shared / np.maximum(np.minimum(a, b), 1e-9)


def suppress(detections: Sequence[Lesion], threshold: float) -> list[Lesion]:
    """Non-maximum suppression within each class."""
    return _by_score([group[0] for group in _class_groups(detections, threshold)])


def fuse(detections: Sequence[Lesion]) -> list[Lesion]:
    """Add up the boxes that several detectors put on one spot, within each class."""
    groups = _class_groups(detections, SAME_BOX)
    return _by_score([replace(group[0], **_sum(group)) for group in groups])


def merge(detections: Sequence[Lesion], threshold: float | None) -> list[Lesion]:
    """Make one lesion of each spot's best benign and best malignant box.

    Its score is their sum, and its probability of malignancy the malignant one's share.
    """
    lesions = []
    for group in _groups(detections, cover, SAME_SPOT):
        best = {each.label: each for each in reversed(group)}
        benign, malignant = (best[c].score if c in best else UNSEEN_SCORE for c in CLASSES)
        p = malignant / (benign + malignant)
        total = _sum(_by_score([*best.values()]))
        lesions.append(replace(group[0], **total, label=call(p, threshold), p_malignant=p))
    return _by_score(lesions)


def _class_groups(detections: Sequence[Lesion], threshold: float) -> Iterator[list[Lesion]]:
    for label in CLASSES:
        yield from _groups([each for each in detections if each.label == label], iou, threshold)


def _groups(
    detections: Sequence[Lesion], overlap: Callable[[Boxes, Boxes], np.ndarray], threshold: float
) -> Iterator[list[Lesion]]:
    """The best box that is left takes all others that overlap it. It comes first in its group."""
    ranked = _by_score(detections)
    boxes, left = np.array([each.box for each in ranked]), np.arange(len(ranked))
    while len(left):
        near = overlap(boxes[left[:1]], boxes[left])[0] > threshold
        near[0] = True
        yield [ranked[i] for i in left[near]]
        left = left[~near]


def _sum(group: Sequence[Lesion]) -> dict:
    """Add up the scores, and weigh the boxes and any masks by them."""
    scores = [each.score for each in group]
    box = np.average([each.box for each in group], 0, scores)
    total = {"box": box.tolist(), "score": min(sum(scores), 1.0), "mask": None}
    if masks := [each.mask for each in group if each.mask]:
        mask = vote(masks, [each.score for each in group if each.mask])
        total["mask"] = mask if mask.pixels.any() else masks[0]
    return total


def _by_score(detections: Sequence[Lesion]) -> list[Lesion]:
    return sorted(detections, key=lambda each: -each.score)


def _areas(first: Boxes, second: Boxes) -> list[np.ndarray]:
    a, b = np.reshape(first, (-1, 1, 4)), np.reshape(second, (-1, 4))
    sides = np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    return [sides.clip(0).prod(-1), *((each[..., 2:] - each[..., :2]).prod(-1) for each in (a, b))]
