"""Scans and masks as arrays.

A scan is uint8, (H, W) if it is grey and (H, W, 3) in RGB order if it has colour.
A mask is bool, (H, W).
"""

import hashlib
import warnings
from collections.abc import Iterable
from functools import reduce
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from mmbus.errors import MmbusError

MAX_PIXELS = 25_000_000
SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff"}


def read_scan(path: Path) -> np.ndarray:
    """Read a scan as a viewer shows it."""
    pixels = _read_pixels(path)
    if pixels.ndim == 2:
        return pixels
    grey = pixels[..., 0]
    is_grey = np.array_equal(grey, pixels[..., 1]) and np.array_equal(grey, pixels[..., 2])
    return grey.copy() if is_grey else pixels


def read_mask(path: Path) -> np.ndarray:
    """Read a mask. The lesion is what is visible and over half as bright as the brightest pixel."""
    brightness = reduce(np.maximum, np.atleast_3d(_read_pixels(path)).transpose(2, 0, 1))
    return brightness > brightness.max() // 2


def read_union(paths: Iterable[Path], shape: tuple[int, int]) -> np.ndarray:
    """Read any number of masks of one (H, W) as one."""
    return reduce(np.logical_or, map(read_mask, paths), np.zeros(shape, bool))


def to_rgb(scan: np.ndarray) -> np.ndarray:
    """Return a scan as (H, W, 3)."""
    return np.repeat(scan[..., None], 3, 2) if scan.ndim == 2 else scan


def write_png(path: Path, pixels: np.ndarray) -> None:
    """Write a scan or a mask without loss."""
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, format="PNG", compress_level=1)


def pixel_hash(scan: np.ndarray) -> str:
    """Identify a scan by its pixels, whatever its file's name and encoding."""
    return hashlib.sha256(str(scan.shape).encode() + scan.tobytes()).hexdigest()[:16]


def _read_pixels(path: Path) -> np.ndarray:
    """Decode upright to 8-bit grey or RGB, with transparent parts black."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            file = Image.open(path)
        with file:
            if file.width * file.height > MAX_PIXELS:
                raise ValueError(f"it has more than {MAX_PIXELS:,} pixels")
            image = ImageOps.exif_transpose(file)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise MmbusError(f"Cannot read {path}: {error}") from error
    if image.mode.startswith("I"):
        # Rounding up keeps the lesion of a 0/1 mask.
        image = Image.fromarray(np.ceil(np.asarray(image) / 257).astype(np.uint8))
    if image.has_transparency_data:
        black = Image.new("RGBA", image.size, "black")
        image = Image.alpha_composite(black, image.convert("RGBA"))
    return np.array(image.convert("L" if image.mode in ("1", "L") else "RGB"))
