"""The look of other scanners and settings."""

from typing import Any

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from numpy.random import rand, randint, uniform

from mmbus.datasets.transforms.views import log_uniform
from mmbus.registry import register


@register("TRANSFORMS")
class RandomScanner(BaseTransform):
    """Changes the gain, grey map, shadows, focus and speckle of a grey ``img``.

    Args:
        prob: How often each of the changes is made.
        shadows: How often acoustic shadows are cast. They spare the lesions in ``gt_seg_map``.
        fade: How often the lesions are brought nearer to the brightness of the tissue.
    """

    def __init__(self, prob: float = 0.6, shadows: float = 0.35, fade: float = 0.2) -> None:
        self.prob, self.shadows, self.fade = prob, shadows, fade

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        image, mask = results["img"].astype(np.float32) / 255, results["gt_seg_map"]
        if rand() < self.fade and mask.any():
            image = _fade(image, mask)
        if rand() < self.shadows:
            for _ in range(randint(1, 3)):
                image *= _shadow(mask)
        for change in (_depth_gain, _focus, _speckle):
            if rand() < self.prob:
                image = change(image)
        levels = np.linspace(0, 1, 256)
        if rand() < 1.5 * self.prob:
            black = uniform(-0.15, 0.1)
            levels = (levels ** log_uniform(0.6, 1.9) - black) / (1 - black) * uniform(0.5, 1.25)
        pixels = (image.clip(0, 1) * 255 + 0.5).astype(np.uint8)
        results["img"] = cv2.LUT(pixels, (levels.clip(0, 1) * 255).round().astype(np.uint8))
        return results


def _fade(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Let tissue from elsewhere in the scan show through the lesions."""
    inside = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), uniform(0.7, 2))
    tissue = np.roll(image, image.shape[1] // 2, 1)
    return image + inside * uniform(0.15, 0.5) * (tissue - image).clip(0)


def _shadow(mask: np.ndarray) -> np.ndarray:
    """A dark band from some depth down: narrow as from a ligament, or wide as from a rib."""
    height, width = mask.shape
    across = (np.arange(width) / width - rand()) / log_uniform(0.015, 0.2)
    top = uniform(-0.3, 0.75) + uniform(0, 0.08) * np.minimum(across**2, 4)
    depth = np.linspace(0, 1, height, dtype=np.float32)[:, None] - top.astype(np.float32)
    below = (depth / log_uniform(0.02, 0.2)).clip(0, 1)
    strength = uniform(0.3, 0.9) * np.exp(-np.minimum(across**4, 30))
    if (strength * mask.any(0)).max() > 0.15:
        below[: np.flatnonzero(mask.any(1))[-1] + height // 10] = 0
        below = cv2.blur(below, (1, height // 10 + 1))
    return 1 - below * strength.astype(np.float32)


def _depth_gain(image: np.ndarray) -> np.ndarray:
    knots = np.random.normal(0, 0.2, (4, 1)) + np.linspace(0, uniform(-0.8, 0.4), 4)[:, None]
    gain = cv2.resize(np.exp(knots).astype(np.float32), (1, len(image)))
    return image * gain


def _focus(image: np.ndarray) -> np.ndarray:
    blurred = cv2.GaussianBlur(image, (0, 0), sigmaX=uniform(0.4, 1.4), sigmaY=uniform(0.3, 0.9))
    return image + uniform(-1.2, 1) * (blurred - image)


def _speckle(image: np.ndarray) -> np.ndarray:
    height, width = image.shape
    grains = round(height / uniform(1, 1.6)), round(width / uniform(1, 3))
    rng = np.random.default_rng(randint(2**31))
    noise = cv2.resize(rng.standard_normal(grains, np.float32), (width, height))
    return image + noise * (image * uniform(0, 0.18) + uniform(0, 0.025))
