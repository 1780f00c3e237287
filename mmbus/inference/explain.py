"""A heat map by occlusion. It needs no gradients, so it serves every model and back end."""

from collections.abc import Callable
from itertools import product

import cv2
import numpy as np

from mmbus.data.lesions import Lesion
from mmbus.findings.boxes import cover
from mmbus.findings.predictions import Prediction

GRID = 7
MARGIN = 0.35
FAINT = 0.05  # so that a lesion which fades counts too, though its label holds


def heat_map(
    bgr: np.ndarray, found: Prediction, predict: Callable[[np.ndarray], Prediction]
) -> np.ndarray | None:
    """Map how much the scan's call weakens when each spot around its lesion is blurred away.

    That lesion is the finding that decides the call. Without a finding there is no map.
    """
    if not found.findings:
        return None
    lesion = max(found.findings, key=lambda each: (each.p_malignant or 0, each.score))
    corners = np.reshape(lesion.box, (2, 2))
    reach = MARGIN * np.ptp(corners, axis=0).max()
    low, high = (corners + [[-reach], [reach]]).clip(0, bgr.shape[1::-1])  # noqa: RUF005
    step = np.maximum((high - low) / GRID, 1)
    blurred = cv2.blur(bgr, (int(3 * step.max()) | 1,) * 2).astype(np.float32)
    x, y = (np.arange(side, dtype=np.float32) for side in bgr.shape[1::-1])
    heat, before = np.zeros(bgr.shape[:2], np.float32), _support(found, lesion)
    for cell in product(range(GRID), repeat=2):
        centre = low + step * (np.array(cell) + 0.5)
        bells = [
            np.exp(-(((t - c) / s) ** 2)) for t, c, s in zip((x, y), centre, step, strict=True)
        ]
        spot = np.outer(bells[1], bells[0]).astype(np.float32)
        hidden = bgr + np.minimum(2 * spot, 1)[..., None] * (blurred - bgr)
        heat += spot * max(before - _support(predict(hidden.round().astype(np.uint8)), lesion), 0)
    return heat / max(heat.max(), np.float32(1e-9))


def _support(prediction: Prediction, lesion: Lesion) -> float:
    """Return the share that the lesion's label has of the candidates' scores at its place."""
    candidates = prediction.candidates or []
    overlaps = cover([lesion.box], [each.box for each in candidates])[0]
    there = [each for each, overlap in zip(candidates, overlaps, strict=True) if overlap > 0.5]
    own = sum(each.score for each in there if each.label == lesion.label)
    return own / (sum(each.score for each in there) + FAINT)
