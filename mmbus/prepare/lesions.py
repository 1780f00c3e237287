"""From a lesion's mask to its box."""

import cv2
import numpy as np

SPECK_SHARE = 0.05


def lesion_box(mask: np.ndarray) -> list[int]:
    """Return x1, y1, x2, y2 (exclusive) around a mask that is not empty, without its specks.

    A speck is a piece with under 5% of the area of the largest piece.
    """
    pieces = cv2.connectedComponentsWithStats(mask.astype(np.uint8))[2][1:]
    x, y, width, height, _ = pieces[pieces[:, 4] >= SPECK_SHARE * pieces[:, 4].max()].T
    return [int(x.min()), int(y.min()), int((x + width).max()), int((y + height).max())]
