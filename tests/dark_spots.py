"""A stand-in for a trained model, and scans on which its answer is known."""

import cv2
import numpy as np

from mmbus.data.lesion_masks import LesionMask
from mmbus.data.lesions import Lesion
from mmbus.data.training_scans import TrainingScans
from mmbus.findings.evidence import Evidence

SHAPE = 97, 123  # a frame of these bits does not end on a whole byte
MALIGNANT, BENIGN = (40, 26), (80, 70)


def spotted(seed, *centres):
    """Speckle with a dark ellipse of 36 by 20 pixels around each centre."""
    rng = np.random.default_rng(seed)
    scan = rng.integers(70, 200, SHAPE, np.uint8)
    for centre in centres:
        inside = cv2.ellipse(np.zeros(SHAPE, np.uint8), centre, (18, 10), 15, 0, 360, 1, -1) > 0
        scan[inside] //= 6
    return scan


class DarkSpots:
    """Dark pixels are lesion, and malignant in the upper half. It can give just a box instead."""

    threshold, takes_boxes = 0.4, False
    trained_on = TrainingScans.union([])

    def __init__(self, run):
        self.gives_boxes = run == "boxes"

    def __call__(self, bgr, box=None, quick=False):
        dark = bgr.max(2) < 50
        if self.gives_boxes:
            return Evidence([Lesion(LesionMask.cropped(dark).box, 0.9, "malignant")])
        malignancy = np.repeat(np.float32([3, -3]), 20)[:, None]
        return Evidence(
            None, np.where(dark, 9, -9).astype(np.float32), malignancy, 1.0 * dark.any()
        )
