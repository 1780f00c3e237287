"""What stays in memory of a scan to compare it with others, and the comparison.

Two scans are aligned by their keypoints, and then their texture is correlated. Callipers and
captions match between unrelated scans, but tissue does not.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from mmbus.data.keypoints import find_keypoints, mirrored, to_grey

LONG_SIDE = 192
SQUARE_SIDE = 128
MAX_MATCHES = 80
MIN_MATCHES = 5
MIN_OVERLAP = 0.3  # as a share of the smaller scan
MAX_ZOOM = 3.0


@dataclass(frozen=True)
class Signature:
    """A scan's band-passed ``texture`` at a small size, and keypoints in those pixels.

    The keypoints come from two views. One keeps the scan's shape, as a crop does. The other is
    square, so it is the same for a squashed copy. ``ranks`` has each keypoint's rank by strength
    in its view, from 0.
    """

    texture: np.ndarray
    points: np.ndarray
    descriptors: np.ndarray
    ranks: np.ndarray

    @classmethod
    def of(cls, scan: np.ndarray) -> "Signature":
        reduced = _reduced(to_grey(scan))
        square = cv2.resize(reduced, (SQUARE_SIDE, SQUARE_SIDE), interpolation=cv2.INTER_AREA)
        points, descriptors = find_keypoints(reduced)
        square_points, square_descriptors = find_keypoints(square)
        stretch = np.array(reduced.shape[::-1], np.float32) / SQUARE_SIDE
        ranks = np.concatenate([np.arange(len(points)), np.arange(len(square_points))])
        return cls(
            texture=_texture(reduced),
            points=np.concatenate([points, (square_points + 0.5) * stretch - 0.5]),
            descriptors=np.concatenate([descriptors, square_descriptors]).round().astype(np.uint8),
            ranks=ranks.astype(np.uint16),
        )

    def mirror(self) -> "Signature":
        """Return the signature of the scan's mirror image."""
        points = self.points.copy()
        points[:, 0] = self.texture.shape[1] - 1 - points[:, 0]
        descriptors = mirrored(self.descriptors)
        return replace(self, texture=self.texture[:, ::-1], points=points, descriptors=descriptors)

    def strongest(self, count: int) -> np.ndarray:
        """Return the descriptors of each view's ``count`` strongest keypoints."""
        return self.descriptors[self.ranks < count]


def similarity(a: Signature, b: Signature) -> float:
    """Return the correlation of two scans' texture once aligned, or 0 if they don't align."""
    if min(len(a.points), len(b.points)) < MIN_MATCHES:
        return 0.0
    in_a, in_b = _matches(a.descriptors, b.descriptors)
    if len(in_a) < MIN_MATCHES:
        return 0.0
    best = 0.0
    # Few matches fix a shift, zoom and rotation more surely. Squashing and shear need the rest.
    for estimate in (cv2.estimateAffinePartial2D, cv2.estimateAffine2D):
        transform, inliers = estimate(
            a.points[in_a], b.points[in_b], ransacReprojThreshold=2, maxIters=500
        )
        if transform is not None and inliers.sum() >= MIN_MATCHES:
            best = max(best, _correlation(a.texture, b.texture, transform))
    return best


def _matches(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows, in each, of the closest descriptors that are each other's nearest.

    Each gets one match at most: a repeated calliper dot must not collapse the transform.
    """
    a, b = first.astype(np.float32), second.astype(np.float32)
    distances = a @ (-2 * b.T)  # squared, once the two lines below have added to it
    distances += np.square(a).sum(1)[:, None]
    distances += np.square(b).sum(1)
    nearest_in_b, nearest_in_a = distances.argmin(axis=1), distances.argmin(axis=0)
    in_a = np.flatnonzero(nearest_in_a[nearest_in_b] == np.arange(len(a)))
    in_b = nearest_in_b[in_a]
    closest = np.argsort(distances[in_a, in_b], kind="stable")[:MAX_MATCHES]
    return in_a[closest], in_b[closest]


def _correlation(first: np.ndarray, second: np.ndarray, transform: np.ndarray) -> float:
    """Correlate two textures where they overlap, once ``transform`` has moved the first."""
    zooms = np.linalg.svd(transform[:, :2], compute_uv=False)
    if zooms.max() > MAX_ZOOM or zooms.min() < 1 / MAX_ZOOM:
        return 0.0
    size = second.shape[::-1]
    overlap = cv2.warpAffine(np.ones(first.shape, np.uint8), transform, size) > 0
    if overlap.sum() < MIN_OVERLAP * min(first.size * zooms.prod(), second.size):
        return 0.0
    x = cv2.warpAffine(first.astype(np.float32), transform, size)[overlap]
    y = second[overlap].astype(np.float32)
    return float(x @ y / (np.linalg.norm(x) * np.linalg.norm(y) + 1e-6))


def _reduced(grey: np.ndarray) -> np.ndarray:
    scale = LONG_SIDE / max(grey.shape)
    size = [max(1, round(side * scale)) for side in grey.shape[::-1]]
    return cv2.resize(grey, size, interpolation=cv2.INTER_AREA)


def _texture(grey: np.ndarray) -> np.ndarray:
    """Band-pass the scan, and clip it so that bright annotations weigh no more than tissue."""
    pixels = grey.astype(np.float32)
    band = cv2.GaussianBlur(pixels, (0, 0), 1) - cv2.GaussianBlur(pixels, (0, 0), 4)
    return (8 * band.clip(-15, 15)).round().astype(np.int8)
