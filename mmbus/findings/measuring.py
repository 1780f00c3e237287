"""The size of a lesion."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from mmbus.data.lesions import Lesion
from mmbus.io.spacing import Region, spacing_at


def measured(lesion: Lesion, regions: Sequence[Region]) -> Lesion:
    """Add its sizes, from its mask, or else from its box."""
    diameter_px, area_px = _sizes(lesion, (1, 1))
    lesion = replace(lesion, diameter_px=diameter_px, area_px=area_px)
    if spacing := spacing_at(regions, lesion.box):
        diameter_mm, area_mm2 = _sizes(lesion, spacing)
        lesion = replace(lesion, diameter_mm=diameter_mm, area_mm2=area_mm2)
    return lesion


def _sizes(lesion: Lesion, spacing: Sequence[float]) -> tuple[float, float]:
    """Return the longest diameter and the area, for pixels of this width and height."""
    if lesion.mask is None:
        sides = np.subtract(lesion.box[2:], lesion.box[:2]) * spacing
        diameter, area = sides.max(), np.pi / 4 * sides.prod()
    else:
        pixels = lesion.mask.pixels
        outlines, _ = cv2.findContours(
            pixels.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
        )
        hull = cv2.convexHull(np.concatenate(outlines)).reshape(-1, 2) * spacing
        rim = np.mean(spacing)  # the outline runs through the middles of the edge pixels
        diameter = np.linalg.norm(hull[:, None] - hull, axis=2).max() + rim
        area = np.count_nonzero(pixels) * np.prod(spacing)
    return round(float(diameter), 2), round(float(area), 2)
