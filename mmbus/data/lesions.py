"""A lesion, and the way from a mask to its lesions and their boxes.

A speck is a piece of a mask with under 5% of the area of the largest piece.
"""

from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np

from mmbus.data.lesion_masks import LesionMask

SPECK_SHARE = 0.05


@dataclass(frozen=True)
class Lesion:
    """A lesion that a model predicted or a person drew.

    ``box`` is x1, y1, x2, y2 in pixels of the original scan, and ``score`` the confidence in it,
    which is 1 for a reference. ``mask`` is this lesion's alone. ``attributes`` holds whatever else
    is known of it by name, as values that JSON can store.

    ``diameter`` is the long axis: the longest line across the lesion's mask. ``short_axis`` is the
    longest at right angles to it, and ``callipers`` has the x1, y1, x2, y2 of both. Without a mask
    they are the box's sides, and ``area`` is that of the ellipse in the box. ``depth`` runs from
    the top of the scan area to the top of the lesion. It is ``parallel`` to the skin if it is
    wider than tall. Millimetres need the scan's spacing.
    """

    box: list[float]
    score: float
    label: str
    p_malignant: float | None = None
    diameter_px: float | None = None
    area_px: float | None = None
    diameter_mm: float | None = None
    area_mm2: float | None = None
    short_axis_px: float | None = None
    short_axis_mm: float | None = None
    depth_px: float | None = None
    depth_mm: float | None = None
    parallel: bool | None = None
    callipers: list[list[float]] | None = None
    mask: LesionMask | None = None
    attributes: dict[str, Any] = field(default_factory=dict)


def lesion_box(mask: np.ndarray) -> list[int]:
    """Return x1, y1, x2, y2 (exclusive) around a mask that is not empty, without its specks."""
    pieces = cv2.connectedComponentsWithStats(mask.astype(np.uint8))[2][1:]
    x, y, width, height, _ = pieces[pieces[:, 4] >= SPECK_SHARE * pieces[:, 4].max()].T
    return [int(x.min()), int(y.min()), int((x + width).max()), int((y + height).max())]


def split_lesions(mask: np.ndarray) -> list[np.ndarray]:
    """Return a mask per separate piece, from the largest down. The largest keeps the specks."""
    _, numbers, pieces, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    areas = pieces[1:, 4]
    others = [i + 1 for i in np.argsort(-areas)[1:] if areas[i] >= SPECK_SHARE * areas.max()]
    return [mask & ~np.isin(numbers, others), *(numbers == i for i in others)] if others else [mask]
