"""The size of a pixel, which an ultrasound scanner gives per region of its screen."""

from collections.abc import Sequence
from typing import NamedTuple


class Region(NamedTuple):
    """``box`` is x1, y1, x2, y2 in pixels, and ``mm`` a pixel's width and height."""

    box: tuple[float, float, float, float]
    mm: tuple[float, float]

    @classmethod
    def everywhere(cls, width_mm: float, height_mm: float) -> "Region":
        return cls((0, 0, float("inf"), float("inf")), (width_mm, height_mm))


def spacing_at(regions: Sequence[Region], box: Sequence[float]) -> tuple[float, float] | None:
    """Return the pixel size of the first region that holds the middle of a box."""
    x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
    return next((mm for (x1, y1, x2, y2), mm in regions if x1 <= x <= x2 and y1 <= y <= y2), None)
