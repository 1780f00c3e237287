"""Masks as arrays. A mask is bool, (H, W).

A mask file has a background, and its lesions are what differs from that. A pixel's *contrast* is
its largest difference from the background in any channel.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from pathlib import Path

import cv2
import numpy as np

from mmbus.errors import MmbusError
from mmbus.io.images import flattened, read_upright
from mmbus.io.volumes import is_volume, read_volume

MAX_NUMBERED = 31
IGNORE = 255  # what Pascal VOC and MMSegmentation draw around an object
MAX_FLAT_LEVELS = 8
_STRAY_SHARE = 0.05
_SAMPLE = 25


@dataclass(frozen=True)
class MaskImage:
    """A mask file's ``pixels``, as (H, W, 1) or (H, W, 3) integers, and its ``background``."""

    name: str
    pixels: np.ndarray
    background: np.ndarray

    @classmethod
    def read(cls, path: Path, background: np.ndarray | None = None) -> "MaskImage":
        """Read a file. By default its background is the colour of most of its border."""
        if is_volume(path):
            return cls.of_values(path.name, read_volume(path).slices().max(0))
        pixels = _read_values(path)
        if background is None:
            background = np.quantile(border(pixels), 0.5, axis=0, method="lower")
        return cls(path.name, pixels, background)

    @classmethod
    def of_values(cls, name: str, values: np.ndarray) -> "MaskImage":
        """Take the (H, W, channels) of a NIfTI or NRRD mask, whose background is always 0."""
        return cls(name, _one_channel_if_grey(_whole_numbers(values)), np.zeros(1, np.int32))

    @cached_property
    def contrast(self) -> np.ndarray:
        return reduce(np.maximum, np.abs(self.pixels - self.background).transpose(2, 0, 1))

    @cached_property
    def levels(self) -> list[int]:
        """The contrasts that occur, without the background's, from the lowest up."""
        values = self.contrast.ravel()
        one_of_each_run = np.append(values[:-1][values[:-1] != values[1:]], values[-1:])
        return np.unique(one_of_each_run[one_of_each_run > 0]).tolist()

    def lesions(self) -> np.ndarray:
        """Return all lesions as one mask."""
        peak = max(self.levels, default=0)
        if peak <= MAX_NUMBERED:
            return self.contrast > 0
        if self.has_rim():
            return (self.contrast > 0) & (self.contrast < peak)
        mask = self.contrast > peak // 2
        # A dim area on its own is a lesion. Beside a bright one, it is that one's uncertain edge.
        if len(self.levels) <= MAX_FLAT_LEVELS and self.levels[0] <= peak // 2:
            pieces = cv2.connectedComponents((self.contrast > peak // 8).astype(np.uint8))[1]
            dim = ~np.isin(pieces, [0, *np.unique(pieces[mask])])
            return mask | dim if depth(dim) > 2 else mask
        return mask

    def has_rim(self) -> bool:
        """Whether it holds small numbers with a rim of 255, which is not part of any lesion."""
        if len(self.levels) < 2 or self.levels[-2] > MAX_NUMBERED:
            return False
        bright = (self.pixels == IGNORE).all(2) & (self.contrast > MAX_NUMBERED)
        numbered = (self.contrast > 0) & ~bright
        if not bright.any() or numbered.sum() < _STRAY_SHARE * bright.sum() or depth(numbered) < 2:
            return False
        if depth(bright) > max(depth(numbered), 4):
            raise MmbusError(
                f"The mask {self.name} has areas of both {self.levels[0]} and {IGNORE}, and "
                f"{IGNORE} could be a lesion or a part to ignore. Save lesions as white on black."
            )
        return True

    def is_picture(self) -> bool:
        """Whether it is mostly shades of grey, as a scan is and a mask is not."""
        if len(self.levels) <= MAX_NUMBERED:
            return False
        peak = self.levels[-1]
        full = np.count_nonzero(self.contrast > 0.75 * peak)
        shaded = np.count_nonzero(self.contrast > 0.08 * peak) - full
        return bool(shaded > 2 * full)

    def codes(self) -> np.ndarray:
        """Return each pixel's value as one number. A colour is 0xRRGGBB."""
        return reduce(lambda high, low: high * 256 + low, self.pixels.transpose(2, 0, 1))


def read_mask(path: Path, background: np.ndarray | None = None) -> np.ndarray:
    """Read a mask on a known background, by default black, whatever shape its lesions have."""
    return MaskImage.read(
        path, np.zeros(1, np.int32) if background is None else background
    ).lesions()


def read_union(paths: Iterable[Path], shape: tuple[int, int]) -> np.ndarray:
    """Read any number of a prepared data set's masks, of one (H, W), as one."""
    masks = (np.asarray(read_upright(path).convert("L")) > 0 for path in paths)
    return reduce(np.logical_or, masks, np.zeros(shape, bool))


def shared_background(paths: Sequence[Path]) -> np.ndarray:
    """Return the background of masks that one tool wrote. Any one of them may be all lesion."""
    sample = paths[:: len(paths) // _SAMPLE + 1]
    colours = [np.broadcast_to(MaskImage.read(path).background, 3) for path in sample]
    return np.quantile(colours, 0.25, axis=0, method="lower") if colours else np.zeros(1, np.int32)


def border(pixels: np.ndarray) -> np.ndarray:
    """Return the outermost pixels in a row."""
    return np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])


def depth(mask: np.ndarray) -> float:
    """Return how far a mask's innermost pixel is from its edge: about half its thickness."""
    return float(cv2.distanceTransform(np.pad(mask, 1).astype(np.uint8), cv2.DIST_L2, 3).max())


def _read_values(path: Path) -> np.ndarray:
    image = read_upright(path)
    if image.mode[0] in "IF":
        pixels = _whole_numbers(np.asarray(image))
    elif image.mode == "P" and _has_ignore_index(np.asarray(image)):
        pixels = np.asarray(image)
    else:
        pixels = flattened(image)
        if image.has_transparency_data and not pixels.any():  # drawn in black on nothing
            alpha = np.asarray(image.convert("RGBA"))[..., 3]
            pixels = alpha if alpha.min() < alpha.max() else pixels
    return _one_channel_if_grey(np.atleast_3d(pixels))


def _whole_numbers(values: np.ndarray) -> np.ndarray:
    """Round the values, with shares from 0 to 1 as 0 to 255."""
    values = np.nan_to_num(values)
    is_share = values.max() <= 1 and (values % 1).any()
    return (values * 255 if is_share else values).round()


def _one_channel_if_grey(pixels: np.ndarray) -> np.ndarray:
    is_grey = (pixels[..., 1:] == pixels[..., :-1]).all()
    return (pixels[..., :1] if is_grey else pixels).astype(np.int32)


def _has_ignore_index(indices: np.ndarray) -> bool:
    """Whether a palette's indices are class numbers and a rim. Its colours then mean nothing."""
    used = np.flatnonzero(np.bincount(indices.ravel()))
    return len(used) > 2 and used[-1] == IGNORE and used[-2] <= MAX_NUMBERED
