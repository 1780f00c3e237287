"""The ways in which copies of a scan differ from it."""

import cv2
import numpy as np


def resaved(scan, quality=60):
    content = cv2.imencode(".jpg", scan, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return cv2.imdecode(content, cv2.IMREAD_UNCHANGED)


def annotated(scan):
    scan = cv2.putText(scan.copy(), "RT UOQ 3CM", (20, 160), cv2.FONT_HERSHEY_SIMPLEX, 0.8, 255, 2)
    return cv2.drawMarker(scan, (90, 70), 255, markerSize=12, thickness=2)


def warped(scan, transform):
    return cv2.warpAffine(scan, np.array(transform), scan.shape[::-1])


def random_copy(scan, rng):
    """Crop up to a tenth from each side, mirror or not on each axis, resize and save again."""
    (top, left), (bottom, right) = (rng.uniform(0, 0.1, (2, 2)) * scan.shape).astype(int)
    scan = scan[top : scan.shape[0] - bottom, left : scan.shape[1] - right]
    scan = scan[:: rng.choice([1, -1]), :: rng.choice([1, -1])]
    size = rng.integers(160, 400, 2).tolist()
    return resaved(cv2.resize(scan, size, interpolation=cv2.INTER_AREA), int(rng.integers(50, 95)))


ALTERATIONS = {
    "re-saved": resaved,
    "in colour": lambda scan: np.dstack([scan] * 3),
    "annotated": annotated,
    "mirrored": np.fliplr,
    "upside down": np.flipud,
    "on its side": np.rot90,
    "rotated": lambda scan: warped(scan, cv2.getRotationMatrix2D((125, 100), 15, 1)),
    "sheared": lambda scan: warped(scan, [[1, 0.2, -20], [0.1, 1, -12]]),
    "squashed": lambda scan: cv2.resize(scan, (256, 256)),
    "stretched": lambda scan: cv2.resize(scan, (500, 150)),
    "cropped": lambda scan: scan[25:-10, 15:-35],
    "padded": lambda scan: np.pad(scan, [(25, 25), (0, 0)]),
    "brighter": lambda scan: (255 * (scan / 255) ** 0.7).astype(np.uint8),
}
