"""A rectangle of a picture."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np


class Area(NamedTuple):
    """In whole pixels. Column ``x2`` and row ``y2`` are the first that lie outside it."""

    x1: int
    y1: int
    x2: int
    y2: int

    @classmethod
    def whole(cls, shape: Sequence[int]) -> "Area":
        """Return all of a picture of this (H, W)."""
        return cls(0, 0, shape[1], shape[0])

    @classmethod
    def around(cls, boxes: Iterable[Sequence[float]]) -> "Area":
        """Return the smallest area that holds these boxes."""
        corners = np.reshape(list(boxes), (-1, 2))
        low, high = np.floor(corners.min(axis=0)), np.ceil(corners.max(axis=0))
        return cls(*map(int, low), *map(int, high))

    @property
    def width(self) -> int:
        return self.x2 - self.x1

    @property
    def height(self) -> int:
        return self.y2 - self.y1

    @property
    def size(self) -> int:
        return self.width * self.height

    @property
    def window(self) -> tuple[slice, slice]:
        """Its rows and columns, to index a picture with."""
        return slice(self.y1, self.y2), slice(self.x1, self.x2)

    def overlap(self, box: Sequence[float]) -> float:
        """Return the number of pixels that it shares with a box."""
        width = min(self.x2, box[2]) - max(self.x1, box[0])
        height = min(self.y2, box[3]) - max(self.y1, box[1])
        return max(width, 0) * max(height, 0)

    def to_picture(self, box: Sequence[float]) -> list:
        """Take a box from the area's own pixels to those of the picture."""
        return [box[0] + self.x1, box[1] + self.y1, box[2] + self.x1, box[3] + self.y1]

    def from_picture(self, box: Sequence[float]) -> list:
        return [box[0] - self.x1, box[1] - self.y1, box[2] - self.x1, box[3] - self.y1]


def best_area(areas: Iterable[Area], box: Sequence[float]) -> Area:
    """Return the area that holds the most of a box, or of several the one that centres it best."""

    def fit(area: Area) -> tuple[float, float]:
        return area.overlap(box), -abs(area.x1 + area.x2 - box[0] - box[2])

    return max(areas, key=fit)
