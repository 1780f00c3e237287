"""Other views of a scan. These transforms change ``img`` and ``gt_seg_map``."""

from typing import Any

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from numpy.random import rand, uniform

from mmbus.registry import register

_TRIES = 8
_KEPT_SHARE = 0.7


def log_uniform(low: float, high: float) -> float:
    return float(np.exp(uniform(np.log(low), np.log(high))))


@register("TRANSFORMS")
class CutColumns(BaseTransform):
    """Cuts a band of columns out, which makes a normal scan if the band holds the lesions.

    Bands beside a lesion and bands of normal scans go too, so that the seam is no cue.

    Args:
        prob: How often a band is cut.
        on_lesion: How often that band is the lesions'.
        max_share: The widest band, as a share of the scan.
    """

    def __init__(self, prob: float = 0.4, on_lesion: float = 0.5, max_share: float = 0.6) -> None:
        self.prob, self.on_lesion, self.max_share = prob, on_lesion, max_share

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        if rand() >= self.prob:
            return results
        width = results["img"].shape[1]
        reach = np.ones(width // 12 | 1)
        near = np.convolve(results["gt_seg_map"].any(0), reach, "same") > 0
        if near.any() and rand() < self.on_lesion:
            band = near
        else:
            centre, half = uniform(0, width), uniform(0.08, self.max_share / 2) * width
            band = (np.abs(np.arange(width) - centre) < half) & ~near
        if band.mean() <= self.max_share:
            for key in ("img", "gt_seg_map"):
                results[key] = results[key].compress(~band, 1)
        return results


@register("TRANSFORMS")
class RandomCloseUp(BaseTransform):
    """Crops to the lesions, or to some tissue of a normal scan.

    The crop is twice as wide as the lesions, and at least a third of the scan.
    """

    def __init__(self, prob: float = 0.25) -> None:
        self.prob = prob

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        if rand() >= self.prob:
            return results
        mask = results["gt_seg_map"]
        sides = np.array(mask.shape[::-1])
        centre, extent = uniform(0.1, (0.9, 0.6)) * sides, log_uniform(0.1, 0.35) * sides.max()
        if mask.any():
            x, y, width, height = cv2.boundingRect(mask)
            centre, extent = np.array([x + width / 2, y + height / 2]), max(width, height)
        size = np.minimum(max(2 * extent, sides.max() / 3), sides).astype(int)
        corner = (centre + uniform(-0.6, -0.4, 2) * size).clip(0, sides - size).astype(int)
        window = tuple(map(slice, corner[::-1], (corner + size)[::-1]))
        return results | {key: results[key][window] for key in ("img", "gt_seg_map")}


@register("TRANSFORMS")
class RandomView(BaseTransform):
    """Zooms, stretches, tilts, shifts and mirrors to a square. Most of the lesion stays in view.

    Args:
        size: The square's side.
        zoom: Below 1 the view is wider than the scan. The rest is black or a reflection.
        aspect: The largest stretch of one axis against the other.
        degrees: The largest tilt.
    """

    def __init__(
        self,
        size: int,
        zoom: tuple[float, float] = (0.65, 1.5),
        aspect: float = 1.4,
        degrees: float = 12,
    ) -> None:
        self.size, self.zoom, self.aspect, self.degrees = size, zoom, aspect, degrees

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        image, mask = results["img"], results["gt_seg_map"] * 255
        shape, area = (self.size, self.size), cv2.countNonZero(mask)
        for attempt in reversed(range(_TRIES)):
            matrix = self._matrix(image.shape, whole=not attempt)
            seen = cv2.warpAffine(mask, matrix, shape)
            if seen.sum() / 255 >= _KEPT_SHARE * area * abs(np.linalg.det(matrix[:, :2])):
                break
        border = cv2.BORDER_REFLECT if rand() < 0.5 else cv2.BORDER_CONSTANT
        image, mask = (cv2.warpAffine(x, matrix, shape, borderMode=border) for x in (image, mask))
        lesion = (mask > 127).astype(np.uint8)
        return results | {"img": image, "gt_seg_map": lesion, "img_shape": shape}

    def _matrix(self, shape: tuple[int, ...], whole: bool) -> np.ndarray:
        """Return the (2, 3) map from the scan's pixels to the view's."""
        zoom = np.ones(2)
        if not whole:
            stretch = log_uniform(1 / self.aspect, self.aspect) ** 0.5
            zoom = log_uniform(*self.zoom) * np.array([stretch, 1 / stretch])
        angle = np.radians(uniform(-self.degrees, self.degrees)) * (rand() < 0.6)
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        sides = np.array(shape[1::-1])
        linear = turn * (zoom * self.size / sides) * [np.random.choice([-1, 1]), 1]
        # The skin stays near the top, as on a scanner.
        place = np.array([uniform(-1, 1), 1 - 2 * rand() ** 2])
        centre = self.size / 2 * (1 + place * (zoom - 1))
        return np.column_stack([linear, centre - 0.5 - linear @ (sides / 2 - 0.5)])
