"""Detection metrics."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mmbus.data.dataset import CLASSES
from mmbus.evaluation.bootstrap import Figures, mean_of_defined, means
from mmbus.evaluation.matching import IOU_50, IOU_75, PerImage, rank
from mmbus.findings.boxes import iou
from mmbus.findings.predictions import MIN_SCORE, Lesion

FROC_RATES = (0.125, 0.25, 0.5, 1, 2, 4, 8)


class Detection:
    """COCO's AP on lesion images, as in the D-Faster R-CNN paper, and FROC on all images.

    ``image_sensitivity`` is the paper's: the share of lesion images in which a box of either
    class has an IoU of at least 0.5 with a lesion. It takes the ``counted`` boxes, by default those
    ``found`` that score 0.5. ``findings_ap`` takes the ``findings``, by default all ``found``.
    Boxes that name no class leave the class-wise metrics undefined. Those metrics also pass over
    the images with a lesion that has no diagnosis.
    """

    def __init__(
        self,
        truth: PerImage,
        found: PerImage,
        findings: PerImage | None = None,
        counted: PerImage | None = None,
    ) -> None:
        self.size = len(truth)
        self.rankings = {label: rank(truth, found, label) for label in CLASSES}
        self.any_class = rank(truth, [_without_class(boxes) for boxes in found], None)
        self.findings = [rank(truth, findings or found, label) for label in CLASSES]
        labels = {lesion.label for each in found for lesion in each}
        self.has_classes = not labels or bool(labels & set(CLASSES))
        self.has_lesion = self.any_class.lesions > 0
        self.is_diagnosed = np.array([all(t.label in CLASSES for t in each) for each in truth])
        confident = counted or [_confident(boxes) for boxes in found]
        self.best_iou = np.array([_best_iou(*pair) for pair in zip(truth, confident, strict=True)])
        hit = np.where(self.has_lesion, self.best_iou >= 0.5, np.nan)
        self.per_scan = {"image_sensitivity": hit}

    def figures(self, weights: np.ndarray) -> Figures:
        metrics: Figures = {}
        for prefix, by_iou in self._average_precisions(weights * self.has_lesion).items():
            metrics[f"{prefix}ap"] = by_iou.mean(axis=0)
            metrics[f"{prefix}ap50"] = by_iou[IOU_50]
            metrics[f"{prefix}ap75"] = by_iou[IOU_75]
        sensitivities = self.any_class.sensitivities(weights, FROC_RATES)
        return metrics | means(weights, self.per_scan) | {"froc": np.mean(sensitivities, axis=0)}

    def _average_precisions(self, weights: np.ndarray) -> dict[str, np.ndarray]:
        """Return each kind of AP at every IoU threshold, by the prefix of its metrics' names."""
        diagnosed = weights * self.is_diagnosed
        per_class = {
            f"{label}_": ranking.average_precision(diagnosed)
            for label, ranking in self.rankings.items()
        }
        of_findings = [ranking.average_precision(diagnosed) for ranking in self.findings]
        tables = {
            "": mean_of_defined(list(per_class.values())),
            **per_class,
            "findings_": mean_of_defined(of_findings),
        }
        if not self.has_classes:
            tables = {prefix: np.full_like(table, np.nan) for prefix, table in tables.items()}
        return tables | {"agnostic_": self.any_class.average_precision(weights)}


def _confident(boxes: Sequence[Lesion]) -> list[Lesion]:
    return [box for box in boxes if box.score >= MIN_SCORE]


def _without_class(boxes: Sequence[Lesion]) -> list[Lesion]:
    """Join a box that is listed once for each class into one detection, with the scores' sum."""
    by_place = defaultdict(list)
    for detection in boxes:
        by_place[tuple(detection.box)].append(detection)
    joined = []
    for same_place in by_place.values():
        if sorted(detection.label for detection in same_place) == sorted(CLASSES):
            first, second = same_place
            joined.append(replace(first, score=first.score + second.score))
        else:
            joined.extend(same_place)
    return joined


def _best_iou(truth: Sequence[Lesion], found: Sequence[Lesion]) -> float:
    overlaps = iou([each.box for each in truth], [each.box for each in found])
    return float(overlaps.max(initial=0)) if truth else np.nan
