"""Scans cut and resized for a network, alike for the transforms and for ONNX Runtime."""

import cv2
import numpy as np

from mmbus.data.lesions import lesion_box
from mmbus.io.images import to_rgb


def grey_square(bgr: np.ndarray, size: int) -> np.ndarray:
    """Return an (H, W, 3) scan as (size, size), in grey."""
    grey = cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)
    return cv2.resize(grey, (size, size), interpolation=cv2.INTER_AREA)


def lesion_input(
    image: np.ndarray | None, mask: np.ndarray, kind: str, size: int, margin: float
) -> np.ndarray:
    """Return stage 2's (size, size, 3) input, for a uint8 mask. ``LesionInput`` has the options."""
    if kind == "mask":
        image = mask * 255
    assert image is not None
    if kind == "masked":
        image = image * mask[..., None]
    elif kind == "crop" and mask.any():
        x1, y1, x2, y2 = lesion_box(mask)
        pad = round(margin * max(x2 - x1, y2 - y1))
        image = image[max(y1 - pad, 0) : y2 + pad, max(x1 - pad, 0) : x2 + pad]
    return to_rgb(cv2.resize(image, (size, size), interpolation=cv2.INTER_AREA))
