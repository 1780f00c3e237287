"""A sonographer's marks, painted on at random so that they stop being a cue."""

import string
from typing import Any

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from numpy.random import choice, rand, randint, uniform

from mmbus.registry import register


@register("TRANSFORMS")
class RandomMarks(BaseTransform):
    """Paints callipers, text and frames on a grey ``img``, each with probability ``prob``.

    Half of the callipers measure the lesion in ``gt_seg_map``, and the others plain tissue.
    """

    def __init__(self, prob: float = 0.3) -> None:
        self.prob = prob

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        image, mask = results["img"].copy(), results["gt_seg_map"]
        sides, ink = np.array(image.shape[::-1]), randint(170, 256)
        if rand() < self.prob:
            centre, half = uniform(0.15, 0.8, 2) * sides, uniform(0.04, 0.2, 2) * sides
            if mask.any() and rand() < 0.5:
                x, y, width, height = cv2.boundingRect(mask)
                half = np.array([width, height]) / 2
                centre = half + np.array([x, y])
            for angle in uniform(-0.4, 0.4) + np.pi / 2 * np.arange(randint(1, 3)):
                reach = half * [np.cos(angle), np.sin(angle)]
                _callipers(image, centre - reach, centre + reach, ink)
        if rand() < self.prob:
            text = "".join(choice(list(string.ascii_uppercase + "0123456789  "), randint(2, 14)))
            corner = (rand(2) * sides).astype(int).tolist()
            font, scale = cv2.FONT_HERSHEY_SIMPLEX, uniform(0.25, 0.5)
            cv2.putText(image, text, corner, font, scale, ink, 1, cv2.LINE_AA)
        if rand() < self.prob / 2:
            first, second = (rand(2, 2) * sides).astype(int).tolist()
            cv2.rectangle(image, first, second, ink, 1)
        return results | {"img": image}


def _callipers(image: np.ndarray, start: np.ndarray, end: np.ndarray, ink: int) -> None:
    kind, size = int(choice([cv2.MARKER_CROSS, cv2.MARKER_TILTED_CROSS])), randint(5, 11)
    for point in (start, end):
        cv2.drawMarker(image, point.astype(int).tolist(), ink, kind, size, 1, cv2.LINE_AA)
    if rand() < 0.7:
        for dot in np.linspace(start, end, int(np.hypot(*(end - start)) / uniform(3, 7)) + 1):
            cv2.circle(image, dot.astype(int).tolist(), 0, ink)
