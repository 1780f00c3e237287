"""Masks as arrays. A mask is bool, (H, W)."""

from collections.abc import Iterable
from functools import reduce
from pathlib import Path

import numpy as np

from mmbus.io.images import flattened, read_upright

MAX_NUMBERED = 31


def read_mask(path: Path) -> np.ndarray:
    """Read a mask. The lesion is what is visible and over half as bright as the brightest pixel.

    In a mask of small numbers, such as 1, 2 and 3 for three lesions, it is all but 0.
    """
    image = read_upright(path)
    pixels = np.asarray(image) if image.mode[0] in "IF" else flattened(image)
    brightness = reduce(np.maximum, np.atleast_3d(pixels).transpose(2, 0, 1))
    peak = brightness.max()
    numbered = peak <= MAX_NUMBERED and image.mode != "F"
    return brightness > (0 if numbered else peak / 2)


def read_union(paths: Iterable[Path], shape: tuple[int, int]) -> np.ndarray:
    """Read any number of masks of one (H, W) as one."""
    return reduce(np.logical_or, map(read_mask, paths), np.zeros(shape, bool))
