"""Detection figures."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mmbus.data.dataset import CLASSES
from mmbus.evaluation.bootstrap import Figures, mean_of_defined, means
from mmbus.evaluation.matching import PerImage, rank
from mmbus.findings.boxes import iou
from mmbus.findings.predictions import MIN_SCORE, Lesion

FROC_RATES = (0.125, 0.25, 0.5, 1, 2, 4, 8)


class Detection:
    """COCO's AP on lesion images, as in the D-Faster R-CNN paper, and FROC on all images.

    ``image_sensitivity`` is the paper's: the share of lesion images in which a box of either
    class, scoring at least 0.5, has an IoU of at least 0.5 with a lesion. It takes the ``counted``
    boxes, and ``findings_ap`` the ``findings``. Both are by default all that were ``found``.
    Boxes that name no class leave the class-wise figures undefined.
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
        self.any_class = rank(truth, [_once(each) for each in found], None)
        self.findings = [rank(truth, findings or found, label) for label in CLASSES]
        labels = {lesion.label for each in found for lesion in each}
        self.has_classes = not labels or bool(labels & set(CLASSES))
        self.has_lesion = self.any_class.lesions > 0
        confident = [[box for box in each if box.score >= MIN_SCORE] for each in counted or found]
        self.best_iou = np.array([_best_iou(*pair) for pair in zip(truth, confident, strict=True)])
        hit = np.where(self.has_lesion, self.best_iou >= 0.5, np.nan)
        self.per_scan = {"image_sensitivity": hit}

    def figures(self, weights: np.ndarray) -> Figures:
        on_lesions = weights * self.has_lesion
        per_class = {name: r.average_precision(on_lesions) for name, r in self.rankings.items()}
        tables = {"": mean_of_defined(list(per_class.values()))}
        tables |= {f"{name}_": table for name, table in per_class.items()}
        tables["findings_"] = mean_of_defined(
            [r.average_precision(on_lesions) for r in self.findings]
        )
        tables = tables if self.has_classes else {name: t * np.nan for name, t in tables.items()}
        tables["agnostic_"] = self.any_class.average_precision(on_lesions)
        figures: Figures = {}
        for prefix, table in tables.items():
            figures |= {f"{prefix}ap": table.mean(0), f"{prefix}ap50": table[0]}
            figures[f"{prefix}ap75"] = table[5]
        froc = self.any_class.sensitivities(weights, FROC_RATES)
        return figures | means(weights, self.per_scan) | {"froc": np.mean(froc, 0)}


def _once(boxes: Sequence[Lesion]) -> list[Lesion]:
    """Whatever the class, one box that is listed for both is one detection, with their sum."""
    places = defaultdict(list)
    for each in boxes:
        places[tuple(each.box)].append(each)
    joined = []
    for same in places.values():
        both = sorted(each.label for each in same) == sorted(CLASSES)
        joined += [replace(same[0], score=same[0].score + same[1].score)] if both else same
    return joined


def _best_iou(truth: Sequence[Lesion], found: Sequence[Lesion]) -> float:
    overlaps = iou([each.box for each in truth], [each.box for each in found])
    return float(overlaps.max(initial=0)) if truth else np.nan
