"""From a mask to its lesions and their boxes.

A speck is a piece of a mask with under 5% of the area of the largest piece.
"""

import cv2
import numpy as np

SPECK_SHARE = 0.05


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
