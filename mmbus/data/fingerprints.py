"""A few hundred bytes by which a scan's copies can be recognised, without the scan.

Every scan is first reduced to one small square, which undoes resizing and squashing. Its
fingerprint has two parts:

- Landmarks: a few SIFT keypoints, each with a position and a coarse descriptor. They find the
  candidates, and align a cropped, rotated or mirrored copy.
- Texture bits, which confirm the copy. Each says whether the fine texture has the same sign at
  two points. No point is used twice, so the bits don't give the sign at any of them.

Neither part holds a brightness, and landmarks are stored without their size and direction.
Checkpoints keep fingerprints for good, so a change to any size here makes stored ones useless.
"""

import base64
from collections.abc import Sequence

import cv2
import numpy as np

from mmbus.data.keypoints import (
    DIMENSIONS,
    LEVELS,
    KeypointIndex,
    find_keypoints,
    mirrored,
    to_grey,
)

SIDE = 128  # of the square, in pixels
LANDMARKS = 30  # at most, in a fingerprint
CANDIDATES = 4  # the fingerprints that a scan is aligned with and compared to
MIN_LANDMARKS = 4  # to align by
MIN_BITS = 250  # an overlap with less texture than this counts for less
MIN_AGREEMENT = 0.45  # of a copy

# The rim often holds a scanner's captions and scales, which unrelated scans share.
_RIM = 10
_FIRST_POINTS = np.s_[12:108:3, 12:108:3]
_SECOND_POINTS = np.s_[22:118:3, 22:118:3]
_TEXTURE_BYTES = 32 * 32 // 8


def fingerprint(scan: np.ndarray) -> str:
    """Return a scan's fingerprint, as text of at most 892 characters."""
    square = _square(scan)
    points, descriptors = find_keypoints(square)
    chosen = _landmarks(points)
    levels = descriptors[chosen].round().astype(np.uint8)
    two_to_a_byte = levels[:, ::2] * LEVELS + levels[:, 1::2]
    in_half_pixels = (2 * points[chosen]).round().astype(np.uint8)
    landmarks = np.hstack([in_half_pixels, two_to_a_byte])
    bits = np.packbits(_texture_products(square) > 0)
    return base64.b64encode(bits.tobytes() + landmarks.tobytes()).decode()


class Fingerprints:
    """Many fingerprints, indexed to tell whether a scan is a copy of any of their scans."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._stored = [_Fingerprint(text) for text in texts]
        counts = [len(each.points) for each in self._stored]
        self._owners = np.repeat(np.arange(len(texts)), counts)  # each landmark's fingerprint
        if len(self._owners) >= MIN_LANDMARKS:
            descriptors = np.concatenate([each.descriptors for each in self._stored])
            self._index = KeypointIndex(descriptors, self._owners, trees=4)

    def has_copy(self, scan: np.ndarray) -> bool:
        return any(value >= MIN_AGREEMENT for value in self.agreements(scan).values())

    def agreements(self, scan: np.ndarray) -> dict[int, float]:
        """Compare a scan with its likeliest fingerprints: 1 is the same texture, 0 is chance."""
        square = _square(scan)
        points, descriptors = find_keypoints(square)
        if min(len(points), len(self._owners)) < MIN_LANDMARKS:
            return {}
        points = np.concatenate([points, points])
        descriptors = np.concatenate([descriptors, mirrored(descriptors)])
        return {
            number: self._stored[number].agreement(square, points, descriptors)
            for number in self._candidates(descriptors)
        }

    def _candidates(self, descriptors: np.ndarray) -> list[int]:
        votes = self._index.votes(descriptors, neighbours=MIN_LANDMARKS)
        return np.argsort(-votes)[:CANDIDATES].tolist()


class _Fingerprint:
    def __init__(self, text: str) -> None:
        content = np.frombuffer(base64.b64decode(text), np.uint8)
        self.signs = np.where(np.unpackbits(content[:_TEXTURE_BYTES]), 1, -1).astype(np.int8)
        landmarks = content[_TEXTURE_BYTES:].reshape(-1, 2 + DIMENSIONS // 2)
        self.points = landmarks[:, :2].astype(np.float32) / 2
        levels = np.stack(np.divmod(landmarks[:, 2:], LEVELS), axis=2)
        self.descriptors = levels.reshape(-1, DIMENSIONS).astype(np.float32)

    def agreement(self, square: np.ndarray, points: np.ndarray, descriptors: np.ndarray) -> float:
        """Align a scan by its keypoints, and compare the texture where the two overlap."""
        if len(self.points) < MIN_LANDMARKS:
            return 0.0
        # Squared distances from landmarks to keypoints, less a term that changes no row's order.
        distances = np.square(descriptors).sum(1) - 2 * self.descriptors @ descriptors.T
        transform, inliers = cv2.estimateAffine2D(
            points[distances.argmin(1)], self.points, ransacReprojThreshold=2, maxIters=500
        )
        if transform is None or inliers.sum() < MIN_LANDMARKS:
            return 0.0
        aligned = cv2.warpAffine(square, transform, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE)
        covered = cv2.warpAffine(np.ones_like(square), transform, (SIDE, SIDE))
        products = _texture_products(aligned)
        products *= (covered[_FIRST_POINTS] * covered[_SECOND_POINTS]).ravel()
        # Where little has texture, such as a caption on black, agreement proves nothing.
        return float(products @ self.signs / max(np.abs(products).sum(), MIN_BITS))


def _square(scan: np.ndarray) -> np.ndarray:
    return cv2.resize(to_grey(scan), (SIDE, SIDE), interpolation=cv2.INTER_AREA)


def _landmarks(points: np.ndarray) -> list[int]:
    """Choose the strongest point of each cell of a grid, so that a crop leaves some of them."""
    inside = np.flatnonzero(((points > _RIM) & (points < SIDE - _RIM)).all(axis=1))
    cells = (points[inside] // 12).astype(int)
    _, strongest = np.unique(cells, axis=0, return_index=True)
    return inside[np.sort(strongest)[:LANDMARKS]].tolist()


def _texture_products(square: np.ndarray) -> np.ndarray:
    """Multiply the band-passed scan at pairs of points. Clipping evens out bright annotations."""
    pixels = square.astype(np.float32)
    band = cv2.GaussianBlur(pixels, (0, 0), 1) - cv2.GaussianBlur(pixels, (0, 0), 2)
    band = band.clip(-1, 1)
    return (band[_FIRST_POINTS] * band[_SECOND_POINTS]).ravel()
