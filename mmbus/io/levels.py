"""From pixels of more than 8 bits, signed or floating point, to the 8 bits that a viewer shows.

Such a file seldom says which of its values is white, so that is found from the picture.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

# One grey level of an 8-bit picture that was saved as shares, as it is, or in 16, 12 or 10 bits.
_BYTE_STEPS = (1 / 255, 1, 257, 256, 16, 4)
_USUAL_BITS = (8, 10, 12, 16)
# A value is no part of the scan if it lies this many times the bulk's width beyond the bulk.
_OUTLIER = 8


class Levels(NamedTuple):
    """Grey level 0 starts at the value ``black``, and each level is ``step`` wide."""

    black: float
    step: float

    @classmethod
    def between(cls, low: float, high: float) -> "Levels":
        """Round to the nearest level, with ``low`` as 0 and ``high`` as 255."""
        step = (high - low) / 255 or 1
        return cls(low - step / 2, step)

    def apply(self, pixels: np.ndarray) -> np.ndarray:
        """What is not a number becomes black."""
        grey = (pixels.astype(float) - self.black) / self.step
        return np.nan_to_num(grey.clip(0, 255)).astype(np.uint8)


def to_8_bits(pixels: np.ndarray, bits: int | None = None) -> np.ndarray:
    """Convert one picture. ``bits`` is how many of them the file says that it uses."""
    return pixels if pixels.dtype == np.uint8 else choose_levels(pixels, bits).apply(pixels)


def frames_to_8_bits(
    decode: Callable[[], Iterator[np.ndarray]], count: int, bits: int | None = None
) -> Iterator[np.ndarray]:
    """Convert all frames of a loop alike, so that a dark frame stays dark.

    Wide frames are decoded twice: first for a sample of their values, as large as one frame.
    """
    levels = None
    for pixels in decode():
        if count == 1 or pixels.dtype == np.uint8:
            yield to_8_bits(pixels, bits)
            continue
        if levels is None:
            sample = [frame.ravel()[n::count].copy() for n, frame in enumerate(decode())]
            levels = choose_levels(np.concatenate(sample), bits)
        yield levels.apply(pixels)


def choose_levels(pixels: np.ndarray, bits: int | None = None) -> Levels:
    """Undo a widening of 8 bits, or take a usual range that is half filled, or else stretch."""
    values = pixels[np.isfinite(pixels)].astype(float)
    if not values.size:
        return Levels(0, 1)
    low, high = _range_of_scan(values)
    if low < 0:
        return Levels.between(low, high)
    for step in _BYTE_STEPS:
        if high < 255.5 * step and _are_whole(values[values <= high] / step):
            return Levels.between(0, 255 * step)
    if high <= 1 and high - low >= 1 / 2:
        return Levels.between(0, 1)
    for count in (bits,) if bits and bits < 16 else _USUAL_BITS:
        if high < 2**count and high - low >= 2**count / 2:
            return Levels(0, 2 ** (count - 8))
    return Levels.between(low, high)


def _range_of_scan(values: np.ndarray) -> tuple[float, float]:
    """Return the lowest and highest value, without those of a burnt-in label or of padding.

    These mostly have the very lowest or highest value, however much of the picture they cover.
    The soft edges of a label's letters lie between that and the scan.
    """
    inner = values[(values > values.min()) & (values < values.max())]
    if not inner.size or inner.min() == inner.max():
        return values.min(), values.max()
    first, last = np.percentile(inner, [10, 90])
    reach = _OUTLIER * (last - first)
    near = inner[(inner >= first - reach) & (inner <= last + reach)]
    low, high = np.percentile(near, [1, 99], method="nearest")
    return (
        low if near.min() > inner.min() else inner.min(),
        high if near.max() < inner.max() else inner.max(),
    )


def _are_whole(numbers: np.ndarray) -> bool:
    rounded = numbers.round()
    return bool(rounded.any() and np.abs(numbers - rounded).max() < 1e-3)
