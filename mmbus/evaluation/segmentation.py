"""Segmentation figures. Masks are bool, at the scan's original size."""

import math
from collections.abc import Iterable

import numpy as np


def segmentation_scores(
    truth: Iterable[np.ndarray], found: Iterable[np.ndarray]
) -> dict[str, float]:
    """Return per-image and pooled figures. One with nothing to count is NaN.

    ``dice`` and ``iou`` are of the lesion class, averaged over lesion images: a miss scores 0.
    ``normals_marked`` is the share of the other images with any mark. The ``pooled_`` figures
    are the UCapsNet paper's Table 2, over all pixels of the lesion images.
    """
    counts = np.array(
        [[(t & f).sum(), f.sum(), t.sum(), t.size] for t, f in zip(truth, found, strict=True)]
    )
    has_lesion = counts[:, 2] > 0
    both, marked, true, pixels = counts[has_lesion].T
    either = marked + true - both
    hit, wrong = both.sum(), (either - both).sum()
    clear = (pixels - either).sum()
    return {
        "dice": ratio((2 * both / (marked + true)).sum(), len(both)),
        "iou": ratio((both / either).sum(), len(both)),
        "normals_marked": ratio((counts[~has_lesion, 1] > 0).sum(), (~has_lesion).sum()),
        "pooled_accuracy": ratio(hit + clear, pixels.sum()),
        "pooled_precision": ratio(hit, marked.sum()),
        "pooled_dice": ratio(2 * hit, 2 * hit + wrong),
        "pooled_miou": (ratio(hit, hit + wrong) + ratio(clear, clear + wrong)) / 2,
    }


def ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else math.nan
