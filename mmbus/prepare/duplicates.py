"""Find scans of one frame or of neighbouring frames, though re-cropped or re-annotated.

SIFT features vote for candidate pairs. A pair is confirmed if a similarity transform fits
its matches and the texture of the aligned scans correlates. Callipers and captions
match between unrelated scans, but tissue does not.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

MAX_SIDE = 384
FEATURES = 600
SEARCH_DIMENSIONS = 40
NEIGHBOURS = 6
CANDIDATES = 8
MIN_MATCHES = 5
MIN_OVERLAP = 0.3
MIN_CORRELATION = 0.42


@dataclass
class Signature:
    """A scan's SIFT features, as bytes. To save memory, ``read`` gets its pixels when needed."""

    read: Callable[[], np.ndarray]
    points: np.ndarray
    descriptors: np.ndarray

    @classmethod
    def of(cls, scan: np.ndarray, read: Callable[[], np.ndarray] | None = None) -> "Signature":
        sift = cv2.SIFT.create(FEATURES, contrastThreshold=0.02)
        keypoints, descriptors = sift.detectAndCompute(_reduced(scan), None)
        if not keypoints:
            descriptors = np.empty((0, 128), np.float32)
        points = np.array([keypoint.pt for keypoint in keypoints], np.float32)
        return cls(read or scan.copy, points, descriptors.astype(np.uint8))


def find_pairs(signatures: Sequence[Signature]) -> list[tuple[int, int]]:
    """Return the pairs of scans that are duplicates."""
    with ThreadPoolExecutor(cv2.getNumberOfCPUs()) as pool, threadpool_limits(1, "blas"):
        candidates = _candidates(signatures, pool)
        scores = list(pool.map(lambda pair: similarity(*(signatures[i] for i in pair)), candidates))
    return [pair for pair, s in zip(candidates, scores, strict=True) if s >= MIN_CORRELATION]


def similarity(a: Signature, b: Signature) -> float:
    """Return the correlation of two scans' texture once aligned, or 0 if they don't align."""
    matches = _matches(a.descriptors, b.descriptors)
    if len(matches) < MIN_MATCHES:
        return 0.0
    transform, inliers = cv2.estimateAffinePartial2D(
        a.points[list(matches.values())], b.points[list(matches)], ransacReprojThreshold=4
    )
    if transform is None or inliers.sum() < MIN_MATCHES:
        return 0.0
    scale = np.hypot(*transform[0, :2])
    first, second = (_texture(_reduced(each.read())) for each in (a, b))
    size = second.shape[::-1]
    overlap = cv2.warpAffine(np.ones(first.shape, np.uint8), transform, size) > 0
    smaller_area = min(first.size * scale**2, second.size)
    if not 0.4 < scale < 2.5 or overlap.sum() < MIN_OVERLAP * smaller_area:
        return 0.0
    x, y = cv2.warpAffine(first, transform, size)[overlap], second[overlap]
    return float((x * y).sum() / (np.sqrt((x * x).sum() * (y * y).sum()) + 1e-6))


def _matches(first: np.ndarray, second: np.ndarray) -> dict[int, int]:
    """Map features of ``second`` to those of ``first`` that are clearly nearest to them.

    Each gets one at most: a repeated calliper dot must not collapse the transform.
    """
    if len(second) < 2:
        return {}
    a, b = first.astype(np.float32), second.astype(np.float32)
    squares = a @ (-2 * b.T) + np.square(b).sum(1)
    rows, own, nearest = np.arange(len(a)), np.square(a).sum(1), squares.argmin(1)
    best = squares[rows, nearest] + own
    squares[rows, nearest] = np.inf
    clear = np.sqrt(best) < 0.85 * np.sqrt(squares.min(1) + own)
    return dict(zip(nearest[clear].tolist(), rows[clear].tolist(), strict=True))


def _reduced(scan: np.ndarray) -> np.ndarray:
    grey = scan if scan.ndim == 2 else cv2.cvtColor(scan, cv2.COLOR_RGB2GRAY)
    scale = max(min(1.0, MAX_SIDE / max(grey.shape)), 1 / min(grey.shape))
    return cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def _texture(grey: np.ndarray) -> np.ndarray:
    """Band-pass the scan, and clip it so that bright annotations weigh no more than tissue."""
    pixels = grey.astype(np.float32)
    band = cv2.GaussianBlur(pixels, (0, 0), 2) - cv2.GaussianBlur(pixels, (0, 0), 8)
    return band.clip(-15, 15)


def _candidates(signatures: Sequence[Signature], pool: ThreadPoolExecutor) -> list[tuple[int, int]]:
    """Pair each scan with the scans that hold most of its features' nearest neighbours."""
    owners = np.repeat(np.arange(len(signatures)), [len(s.descriptors) for s in signatures])
    if len(owners) < SEARCH_DIMENSIONS:
        return []
    # The index holds every feature of every scan, so it gets their main components only.
    sample = np.concatenate([s.descriptors[:: 1 + len(owners) // 100_000] for s in signatures])
    axes = np.linalg.eigh(np.cov(sample.T))[1][:, -SEARCH_DIMENSIONS:].T.astype(np.float32)

    def projected(signature: Signature) -> np.ndarray:
        return signature.descriptors @ axes.T

    descriptors, start = np.empty((len(owners), SEARCH_DIMENSIONS), np.float32), 0
    for rows in map(projected, signatures):
        descriptors[start : start + len(rows)] = rows
        start += len(rows)
    cv2.setRNGSeed(0)
    index = cv2.flann.Index(descriptors, {"algorithm": 1, "trees": 2})

    def partners(i: int) -> list[int]:
        if not len(signatures[i].descriptors):
            return []
        found, distances = index.knnSearch(projected(signatures[i]), NEIGHBOURS, params={})
        distinctive = distances < 0.7 * distances[:, -1:]
        votes = Counter(j for j in owners[found[distinctive]].tolist() if j != i)
        return [j for j, count in votes.most_common(CANDIDATES) if count > 1]

    lists = pool.map(partners, range(len(signatures)))
    return sorted({(min(i, j), max(i, j)) for i, found in enumerate(lists) for j in found})
