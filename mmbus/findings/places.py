"""Places in a square view of a scan, alike for training and predicting.

A box is x1, y1, x2, y2 as shares of the view's side, so that it holds at any resolution.
"""

import cv2
import numpy as np

Window = tuple[slice, slice]
CONTEXT = 1.8  # a close-up's side, in lengths of its lesion
MIN_SIDE = 0.3  # and as a share of the scan
BOX_PLANES = 2
FAINT_PEAK = 1.5  # log-odds


def lesion_level(logits: np.ndarray) -> float:
    """Return the log-odds at which to outline a map: 0, or lower if even its peak is faint."""
    return min(0.0, float(logits.max()) - FAINT_PEAK)


def best_place(logits: np.ndarray) -> np.ndarray:
    """Return the box of the piece of a lesion map that holds its peak."""
    inside = (logits > lesion_level(logits)).view(np.uint8)
    _, numbers, stats, _ = cv2.connectedComponentsWithStats(inside)
    return _box(stats[numbers.flat[logits.argmax()]], len(logits))


def pick_lesion(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a random piece of a bool mask that is not empty, and its box."""
    count, numbers, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    lengths = np.sqrt(stats[1:, cv2.CC_STAT_AREA])
    number = np.random.choice(np.arange(1, count), p=lengths / lengths.sum())
    return numbers == number, _box(stats[number], len(mask))


def surroundings(box: np.ndarray) -> np.ndarray:
    """Return the square that a close-up of a box shows. It stays within the view."""
    side = np.clip(CONTEXT * (box[2:] - box[:2]).max(), MIN_SIDE, 1)
    corner = ((box[:2] + box[2:] - side) / 2).clip(0, 1 - side)
    return np.concatenate([corner, corner + side])


def window(box: np.ndarray, size: int) -> Window:
    """Return the rows and columns of a box, in a view of this side. There is at least one."""
    x1, y1 = np.minimum(np.round(box[:2] * size), size - 1).astype(int)
    x2, y2 = np.round(box[2:] * size).astype(int)
    return slice(y1, max(y2, y1 + 1)), slice(x1, max(x2, x1 + 1))


def view(square: np.ndarray, size: int) -> np.ndarray:
    """Resize a grey square, or a part of one, for the network."""
    shrinks = len(square) > size
    return cv2.resize(
        square, (size, size), interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
    )


def box_planes(box: np.ndarray | None, size: int) -> np.ndarray:
    """Describe a box as (2, size, size) planes, which are all 0 without one.

    They fall from 1 to -1 across the box's edge, and across that of the ellipse in it.
    """
    if box is None:
        return np.zeros((BOX_PLANES, size, size), np.float32)
    centre, reach = (box[:2] + box[2:]) / 2, np.maximum((box[2:] - box[:2]) / 2, 1 / size)
    x, y = np.abs(((np.arange(size) + 0.5) / size - centre[:, None]) / reach[:, None])
    distances = np.stack([np.maximum(x, y[:, None]), np.hypot(x, y[:, None])])
    return (2 * (1 - distances)).clip(-1, 1).astype(np.float32)


def _box(stats: np.ndarray, size: int) -> np.ndarray:
    x, y, width, height = stats[:4]
    return np.array([x, y, x + width, y + height]) / size
