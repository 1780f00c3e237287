"""Segmentation metrics. Masks are bool, at the scan's original size."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np
from scipy.spatial import KDTree

from mmbus.evaluation.bootstrap import Figures, means, ratio
from mmbus.io.threads import ahead

SURFACE_TOLERANCE = 5  # pixels
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


class Segmentation:
    """Per-image metrics of the lesion class, averaged over lesion images.

    A miss scores 0, and in ``hd95`` the length of the image's diagonal. The ``pooled_`` metrics
    are the UCapsNet paper's Table 2, over all pixels of the lesion images. ``hd95_mm`` is
    undefined unless every lesion image that counts has a ``pixel_mm``, and absent if none has.
    """

    def __init__(
        self,
        pairs: Iterable[tuple[np.ndarray, np.ndarray]],
        pixel_mm: Sequence[float | None] = (),
    ) -> None:
        columns = np.array(list(ahead(_compare, pairs)), float).T
        # Each image's pixels: in both masks, in the predicted one, in the reference, and in all.
        self.both, self.marked, self.true, self.pixels, self.hd95, self.surface_dice = columns
        self.size = len(self.true)
        self.has_lesion = self.true > 0
        self.dice = ratio(2 * self.both, (self.marked + self.true) * self.has_lesion)
        self.iou = self.dice / (2 - self.dice)
        self.per_scan = {
            "dice": self.dice,
            "iou": self.iou,
            "hd95": self.hd95,
            "surface_dice": self.surface_dice,
        }
        if any(pixel_mm):
            self.per_scan["hd95_mm"] = self.hd95 * np.array(pixel_mm, float)

    def figures(self, weights: np.ndarray) -> Figures:
        both, marked, true, pixels = (
            weights @ (count * self.has_lesion)
            for count in (self.both, self.marked, self.true, self.pixels)
        )
        wrong = marked + true - 2 * both
        in_neither = pixels - marked - true + both
        lesion_iou = ratio(both, both + wrong)
        background_iou = ratio(in_neither, in_neither + wrong)
        figures = means(weights, self.per_scan)
        if "hd95_mm" in figures:
            unmeasured = weights @ (self.has_lesion & np.isnan(self.per_scan["hd95_mm"]))
            figures["hd95_mm"][unmeasured > 0] = np.nan
        return figures | {
            "pooled_accuracy": ratio(pixels - wrong, pixels),
            "pooled_precision": ratio(both, marked),
            "pooled_dice": ratio(2 * both, marked + true),
            "pooled_miou": (lesion_iou + background_iou) / 2,
        }


def _compare(truth: np.ndarray, found: np.ndarray) -> list[float]:
    """Return one image's four counts of pixels, its HD95 and its surface Dice."""
    both = int(np.count_nonzero(truth & found))
    marked = int(np.count_nonzero(found))
    true = int(np.count_nonzero(truth))
    if not true:
        hd95, surface_dice = np.nan, np.nan
    elif not marked:
        hd95, surface_dice = np.hypot(*truth.shape), 0.0
    else:
        hd95, surface_dice = _compare_outlines(_outline(truth), _outline(found))
    return [both, marked, true, truth.size, hd95, surface_dice]


def _compare_outlines(truth: np.ndarray, found: np.ndarray) -> tuple[float, float]:
    """Return HD95 and the surface Dice, from each point's distance to the other outline."""
    from_truth, _ = KDTree(found).query(truth)
    from_found, _ = KDTree(truth).query(found)
    hd95 = max(np.percentile(from_truth, 95), np.percentile(from_found, 95))
    within_tolerance = np.concatenate([from_truth, from_found]) <= SURFACE_TOLERANCE
    return hd95, within_tolerance.mean()


def _outline(mask: np.ndarray) -> np.ndarray:
    """Return the (P, 2) pixels of a mask that touch the background or the image's edge."""
    pixels = mask.astype(np.uint8)
    return cv2.findNonZero(pixels - cv2.erode(pixels, _CROSS, borderValue=0)).reshape(-1, 2)
