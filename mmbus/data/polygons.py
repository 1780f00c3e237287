"""Masks as polygons, in the way of Ultralytics and LabelMe.

A polygon is (points, 2), as x and y. Its points are pixels, and those on its edge are inside.
"""

import cv2
import numpy as np

from mmbus.data.lesions import SPECK_SHARE


def fill_polygon(points: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    corners = np.round(points).astype(np.int32)
    return cv2.fillPoly(np.zeros(shape, np.uint8), [corners], 1).astype(bool)


def trace_polygon(mask: np.ndarray) -> np.ndarray:
    """Return one polygon around a lesion, without its specks and holes. Lines join its pieces."""
    contours, _ = cv2.findContours(
        mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    smallest = SPECK_SHARE * max(map(cv2.contourArea, contours))
    first, *others = (each[:, 0] for each in contours if cv2.contourArea(each) >= smallest)
    parts = [first]
    for piece in others:
        parts += [first[:1], piece, piece[:1]]  # there and back by one line, which has no area
    points = np.concatenate([*parts, first[:1]] if others else parts)
    return np.resize(points, (max(len(points), 3), 2))  # a polygon needs three points
