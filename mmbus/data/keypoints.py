"""SIFT keypoints with short descriptors, for finding and aligning copies of a scan.

Stored fingerprints hold these descriptors, so their definition must not change.
"""

import cv2
import numpy as np

DIMENSIONS = 32
LEVELS = 16
MAX_KEYPOINTS = 250
_KD_TREES = 1  # FLANN's number for this algorithm


def find_keypoints(grey: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return (N, 2) points, strongest first, and their (N, 32) descriptors from 0 to 15.

    A descriptor is the mean gradient, along and across the keypoint's direction, in 4 x 4 cells.
    """
    sift = cv2.SIFT.create(MAX_KEYPOINTS, contrastThreshold=0.01, enable_precise_upscale=True)
    keypoints, histograms = sift.detectAndCompute(grey, None)
    if not keypoints:
        return np.empty((0, 2), np.float32), np.empty((0, DIMENSIONS), np.float32)
    # SIFT gives each cell a histogram over 8 directions. Their weighted sum is its gradient.
    angles = np.arange(8) * np.pi / 4
    directions = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    gradients = (histograms.reshape(-1, 8) @ directions).reshape(-1, DIMENSIONS)
    gradients /= np.linalg.norm(gradients, axis=1, keepdims=True) + 1e-6
    # A gradient of zero becomes the middle level.
    descriptors = (7.5 + 18 * gradients).clip(0, LEVELS - 1).astype(np.float32)
    points = np.array([keypoint.pt for keypoint in keypoints], np.float32)
    order = np.argsort([-keypoint.response for keypoint in keypoints], kind="stable")
    return points[order], descriptors[order]


def mirrored(descriptors: np.ndarray) -> np.ndarray:
    """Return the descriptors that the same keypoints have in a mirror image."""
    cells = descriptors.reshape(-1, 4, 4, 2)[:, ::-1].copy()
    cells[..., 1] = LEVELS - 1 - cells[..., 1]
    return cells.reshape(-1, DIMENSIONS)


class KeypointIndex:
    """The keypoints of many scans, to find the scans that share keypoints with another.

    ``owners`` has the number of each descriptor's scan. More ``trees`` search more exactly.
    """

    def __init__(self, descriptors: np.ndarray, owners: np.ndarray, trees: int) -> None:
        self._descriptors = descriptors  # kept alive for OpenCV
        self._owners = owners
        cv2.setRNGSeed(0)
        self._index = cv2.flann.Index(descriptors, {"algorithm": _KD_TREES, "trees": trees})

    def votes(self, descriptors: np.ndarray, neighbours: int, scans: int = 0) -> np.ndarray:
        """Return each scan's votes, for at least ``scans`` of them.

        Each keypoint votes for the scans of its nearest neighbours, by how much nearer they are
        than the last. So a common pattern, whose neighbours are all alike, has no say.
        """
        nearest, distances = self._index.knnSearch(descriptors, neighbours, params={})
        margins = 1 - distances / (distances[:, -1:] + 1e-6)
        return np.bincount(self._owners[nearest].ravel(), margins.ravel() ** 2, minlength=scans)


def to_grey(scan: np.ndarray) -> np.ndarray:
    return scan if scan.ndim == 2 else cv2.cvtColor(scan, cv2.COLOR_RGB2GRAY)
