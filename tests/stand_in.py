"""A model without a network, and scans for it. Its lesions are the spots that are pure black."""

import cv2
import numpy as np

from mmbus.data.training_scans import TrainingScans
from mmbus.findings.evidence import Evidence
from mmbus.inference import predictor


class StandIn:
    """It is fooled by a black margin. A lesion over 30 pixels high is malignant."""

    threshold, trained_on, takes_boxes = 0.5, TrainingScans(), True

    def __call__(self, bgr, box=None, quick=False):
        is_black = bgr[..., 0] == 0
        if box is not None:
            x1, y1, x2, y2 = map(int, box)
            is_black = np.zeros_like(is_black)
            is_black[y1:y2, x1:x2] = True
        is_tall = is_black.sum(axis=0, keepdims=True) > 30
        lesion, malignancy = (np.where(m, 4, -4).astype(np.float32) for m in (is_black, is_tall))
        return Evidence(None, lesion, malignancy, presence=float(is_black.any()))


def use_stand_in(monkeypatch):
    monkeypatch.setattr(predictor, "_open", lambda run: StandIn())


def tissue(height, width, *lesions, seed=0):
    """Return speckle without black, but for a lesion in each of the boxes."""
    rng = np.random.default_rng(seed)
    echo = sum(_noise(rng, height, width, sigma) for sigma in (1, 4, 12))
    scan = (110 + 22 * echo).clip(20, 255).astype(np.uint8)
    for x1, y1, x2, y2 in lesions:
        scan[y1:y2, x1:x2] = 0
    return scan


def _noise(rng, height, width, sigma):
    noise = cv2.GaussianBlur(rng.standard_normal((height, width), np.float32), (0, 0), sigma)
    return noise / noise.std()
