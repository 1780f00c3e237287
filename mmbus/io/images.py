"""Scans and masks as arrays.

A scan is uint8, (H, W) if it is grey and (H, W, 3) in RGB order if it has colour.
A mask is bool, (H, W).
"""

import hashlib
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from mmbus.errors import MmbusError
from mmbus.io.spacing import Region

MAX_PIXELS = 25_000_000
MAX_NUMBERED = 31
SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff"}
_SIGNATURES = (b"\x89PNG", b"\xff\xd8\xff", b"BM", b"II*\0", b"MM\0*")


def read_scan(path: Path) -> np.ndarray:
    """Read an image as a viewer shows it."""
    return without_idle_colour(_read_pixels(path))


def read(path: Path) -> tuple[int, list[Region], Iterator[np.ndarray]]:
    """Return a file's number of pages, no spacing, and the pages. Only TIFF has several."""
    with _opened(path) as file:
        count = file.n_frames if file.format == "TIFF" else 1
    return count, [], (without_idle_colour(_read_pixels(path, page)) for page in range(count))


def is_image(path: Path) -> bool:
    with path.open("rb") as file:
        return not path.suffix[1:].isalpha() and file.read(4).startswith(_SIGNATURES)


def read_mask(path: Path) -> np.ndarray:
    """Read a mask. The lesion is what is visible and over half as bright as the brightest pixel.

    In a mask of small numbers, such as 1, 2 and 3 for three lesions, it is all but 0.
    """
    brightness = reduce(np.maximum, np.atleast_3d(_read_pixels(path)).transpose(2, 0, 1))
    peak = brightness.max()
    return brightness > (peak // 2 if peak > MAX_NUMBERED else 0)


def to_rgb(scan: np.ndarray) -> np.ndarray:
    """Return a scan as (H, W, 3)."""
    return cv2.cvtColor(scan, cv2.COLOR_GRAY2RGB) if scan.ndim == 2 else scan


def to_bgr(scan: np.ndarray) -> np.ndarray:
    """Return a scan as OpenMMLab's pipelines take it."""
    return cv2.cvtColor(scan, cv2.COLOR_GRAY2BGR if scan.ndim == 2 else cv2.COLOR_RGB2BGR)


def write_png(path: Path, pixels: np.ndarray) -> None:
    """Write a scan or a mask without loss."""
    path.parent.mkdir(parents=True, exist_ok=True)
    one_bit = [cv2.IMWRITE_PNG_BILEVEL, 1] if pixels.dtype == bool else []
    stored = to_bgr(pixels) if pixels.ndim == 3 else pixels.astype(np.uint8)
    path.write_bytes(cv2.imencode(".png", stored, one_bit)[1])


def pixel_hash(scan: np.ndarray) -> str:
    """Identify a scan by its pixels, whatever its file's name and encoding."""
    return hashlib.sha256(str(scan.shape).encode() + scan.tobytes()).hexdigest()[:16]


def from_array(array: np.ndarray) -> np.ndarray:
    """Return a user's array as a scan."""
    channels = array.shape[2:]
    fits = array.size and array.ndim > 1 and channels in ((), (1,), (3,), (4,))
    if array.dtype not in (np.uint8, np.uint16) or not fits:
        raise MmbusError(
            "A scan must be uint8 or uint16, and (H, W) or (H, W, 3) in RGB order, not "
            f"{array.dtype} {array.shape}. Give a cine loop as a list of frames."
        )
    pixels = to_8_bits(array[..., 0] if channels == (1,) else array)
    return without_idle_colour(flattened(Image.fromarray(pixels)) if channels == (4,) else pixels)


def without_idle_colour(pixels: np.ndarray) -> np.ndarray:
    """Return (H, W) in place of three equal channels."""
    if pixels.ndim == 2:
        return pixels
    grey = pixels[..., 0]
    is_grey = np.array_equal(grey, pixels[..., 1]) and np.array_equal(grey, pixels[..., 2])
    return grey.copy() if is_grey else pixels


def to_8_bits(pixels: np.ndarray, bits: int | None = None) -> np.ndarray:
    """Scale from ``bits``, by default the fewest of 8, 10, 12 and 16 that hold the pixels."""
    if pixels.dtype == np.uint8:
        return pixels
    bits = bits or next((n for n in (8, 10, 12) if pixels.max() < 2**n), 16)
    return (pixels // 2 ** (bits - 8)).clip(0, 255).astype(np.uint8)


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise ValueError(f"it has more than {MAX_PIXELS:,} pixels")


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            file = Image.open(path)
        with file:
            yield file
    except UnidentifiedImageError as error:
        raise MmbusError(f"Cannot read {path}: it is not an image, or is cut short") from error
    except Image.DecompressionBombError as error:
        raise MmbusError(f"Cannot read {path}: it has more than {MAX_PIXELS:,} pixels") from error
    except (OSError, ValueError, SyntaxError, EOFError, TypeError) as error:
        raise MmbusError(f"Cannot read {path}: {error}") from error


def read_upright(path: Path, page: int = 0) -> Image.Image:
    """Decode a page with its values as they are stored, turned as its EXIF tag says."""
    with _opened(path) as file:
        file.seek(page)
        check_size(*file.size)
        return ImageOps.exif_transpose(file)


def _read_pixels(path: Path, page: int = 0) -> np.ndarray:
    """Decode upright to 8-bit grey or RGB."""
    image = read_upright(path, page)
    if image.mode[0] in "IF":
        values = np.asarray(image)
        is_share = image.mode == "F" and values.max() <= 1
        return to_8_bits((values * 255).round() if is_share else values)
    return flattened(image)


def flattened(image: Image.Image) -> np.ndarray:
    """Return grey or RGB pixels, with transparent parts black."""
    if image.has_transparency_data:
        black = Image.new("RGBA", image.size, "black")
        image = Image.alpha_composite(black, image.convert("RGBA"))
    return np.array(image.convert("L" if image.mode in ("1", "L") else "RGB"))
