"""Noise as an augmentation."""

from typing import Any

import numpy as np
from mmcv.transforms import BaseTransform

from mmbus.registry import register


@register("TRANSFORMS")
class GaussianNoise(BaseTransform):
    """Adds noise, alike in all channels so that a grey scan stays grey. Reads and changes ``img``.

    Args:
        max_std: The deviation is drawn between 0 and this, in grey levels.
        prob: How often noise is added.
    """

    def __init__(self, max_std: float = 10.0, prob: float = 0.5) -> None:
        self.max_std = max_std
        self.prob = prob

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        if np.random.rand() < self.prob:
            image = results["img"]
            noise = np.random.normal(0, np.random.uniform(0, self.max_std), (*image.shape[:2], 1))
            results["img"] = (image + noise.round().astype(np.int16)).clip(0, 255).astype(np.uint8)
        return results
