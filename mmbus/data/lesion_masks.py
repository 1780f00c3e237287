"""The mask of one lesion. It is held cropped, so that its cost does not grow with the scan."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from mmbus.io.images import read_upright


class LesionMask:
    """``pixels`` is bool. ``corner`` is the x and y of its top left pixel in the scan."""

    def __init__(self, pixels: np.ndarray, corner: tuple[int, int] = (0, 0)) -> None:
        self.pixels, self.corner = pixels, corner

    @staticmethod
    def cropped(pixels: np.ndarray, corner: tuple[int, int] = (0, 0)) -> "LesionMask":
        """Keep only the box around a bool mask, such as one of the whole scan."""
        x, y, width, height = cv2.boundingRect(np.ascontiguousarray(pixels).view(np.uint8))
        inside = pixels[y : y + height, x : x + width].copy()
        return LesionMask(inside, (corner[0] + x, corner[1] + y))

    @property
    def box(self) -> list[int]:
        """The x1, y1, x2, y2 (exclusive) that ``pixels`` covers in the scan."""
        (x, y), (height, width) = self.corner, self.pixels.shape
        return [x, y, x + width, y + height]

    @property
    def window(self) -> tuple[slice, slice]:
        """The rows and columns that ``pixels`` covers in the scan."""
        x1, y1, x2, y2 = self.box
        return slice(y1, y2), slice(x1, x2)

    def moved(self, right: int, down: int) -> "LesionMask":
        return LesionMask(self.pixels, (self.corner[0] + right, self.corner[1] + down))

    def in_scan(self, shape: Sequence[int]) -> np.ndarray:
        """Return it as a bool mask of a scan of this (H, W)."""
        return union([self], shape)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, LesionMask):
            return NotImplemented
        return self.corner == other.corner and np.array_equal(self.pixels, other.pixels)

    def __repr__(self) -> str:
        return f"LesionMask(box={self.box})"


class MaskFile(LesionMask):
    """A prepared data set's mask, which is read when it is first used."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @cached_property
    def pixels(self) -> np.ndarray:  # type: ignore[override]
        return self._content.pixels

    @cached_property
    def corner(self) -> tuple[int, int]:  # type: ignore[override]
        return self._content.corner

    @cached_property
    def _content(self) -> LesionMask:
        return LesionMask.cropped(np.asarray(read_upright(self.path).convert("L")) > 0)

    def __repr__(self) -> str:
        return f"MaskFile({str(self.path)!r})"


def union(masks: Iterable[LesionMask], shape: Sequence[int]) -> np.ndarray:
    """Return the masks as one bool mask of a scan of this (H, W)."""
    whole = np.zeros(shape[:2], bool)
    for mask in masks:
        whole[mask.window] |= mask.pixels
    return whole


def vote(masks: Sequence[LesionMask], weights: Sequence[float]) -> LesionMask:
    """Keep the pixels that have at least half of the weight."""
    if len(masks) == 1:
        return masks[0]
    boxes = np.array([mask.box for mask in masks])
    left, top = boxes[:, :2].min(0).tolist()
    right, bottom = boxes[:, 2:].max(0).tolist()
    votes = np.zeros((bottom - top, right - left))
    for mask, weight in zip(masks, weights, strict=True):
        votes[mask.moved(-left, -top).window] += weight * mask.pixels
    return LesionMask.cropped(votes >= sum(weights) / 2, (left, top))
