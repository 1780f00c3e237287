"""Image files as arrays.

A scan is uint8, (H, W) if it is grey and (H, W, 3) in RGB order if it has colour.
"""

import hashlib
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError
from PIL.TiffImagePlugin import BITSPERSAMPLE, PHOTOMETRIC_INTERPRETATION, PLANAR_CONFIGURATION

from mmbus.errors import MmbusError
from mmbus.io.levels import frames_to_8_bits, to_8_bits
from mmbus.io.spacing import Region

MAX_PIXELS = 25_000_000
SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp"}
_SIGNATURE = re.compile(rb"\x89PNG|\xff\xd8\xff|BM|II\*\0|MM\0\*|RIFF....WEBP", re.DOTALL)
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*")


@dataclass(frozen=True)
class Scan:
    """``frame`` counts from 0, and is ``None`` in a file with one picture.

    ``pixel_aspect`` is a pixel's height over its width, for when no region gives its size.
    Frames ``in_loop`` follow each other in time, while the pages of a TIFF may be unrelated.
    """

    pixels: np.ndarray
    frame: int | None = None
    regions: Sequence[Region] = ()
    pixel_aspect: float = 1.0
    in_loop: bool = False


def read_scan(path: Path) -> np.ndarray:
    """Read an image as a viewer shows it."""
    return next(read(path)).pixels


def read(path: Path) -> Iterator[Scan]:
    """Yield a file's pages. Only TIFF and WebP have several."""
    count, decode = _pages(path)
    for number, pixels in enumerate(frames_to_8_bits(decode, count)):
        yield Scan(without_idle_colour(pixels), number if count > 1 else None)


def is_image(path: Path) -> bool:
    with path.open("rb") as file:
        return not path.suffix[1:].isalpha() and bool(_SIGNATURE.match(file.read(12)))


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


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise ValueError(f"it has more than {MAX_PIXELS:,} pixels")


def _open(path: Path) -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)
        return Image.open(path)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except UnidentifiedImageError as error:
        raise MmbusError(f"Cannot read {path}: it is not an image, or is cut short") from error
    except Image.DecompressionBombError as error:
        raise MmbusError(f"Cannot read {path}: it has more than {MAX_PIXELS:,} pixels") from error
    except (OSError, ValueError, SyntaxError, EOFError, TypeError, cv2.error) as error:
        raise MmbusError(f"Cannot read {path}: {error}") from error


def read_upright(path: Path, page: int = 0) -> Image.Image:
    """Decode a page with its values as they are stored, turned as its EXIF tag says."""
    with _reading(path), _open(path) as file:
        file.seek(page)
        check_size(*file.size)
        return ImageOps.exif_transpose(file)


def _pages(path: Path) -> tuple[int, Callable[[], Iterator[np.ndarray]]]:
    """Return the number of pages, and a function that decodes them as grey or RGB."""
    if pages := _beyond_pillow(path):
        return len(pages), lambda: iter(pages)
    with _reading(path), _open(path) as file:
        count = file.n_frames if file.format in ("TIFF", "WEBP") else 1
    return count, lambda: (_read_page(path, page) for page in range(count))


def _read_page(path: Path, page: int) -> np.ndarray:
    image = read_upright(path, page)
    if image.mode[0] not in "IF":
        return flattened(image)
    with _reading(path), _open(path) as file:
        is_inverted = file.format == "TIFF" and file.tag_v2.get(PHOTOMETRIC_INTERPRETATION) == 0
    # Pillow turns only 8-bit pictures around when their 0 means white.
    return 255 - to_8_bits(np.asarray(image)) if is_inverted else np.asarray(image)


def _beyond_pillow(path: Path) -> list[np.ndarray]:
    """Decode with OpenCV what Pillow would cut to its upper 8 bits, or has no mode for.

    That is colour of more than 8 bits, and TIFF of doubles. Other files give no pages.
    """
    with _reading(path):
        try:
            with _open(path) as file:
                check_size(*file.size)
                if not _is_wide_colour(file):
                    return []
        except UnidentifiedImageError:
            with path.open("rb") as raw:
                if raw.read(4) not in _TIFF_SIGNATURES:
                    raise
        flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR
        _, pages = cv2.imdecodemulti(np.fromfile(path, np.uint8), flags)
        for page in pages:
            check_size(*page.shape[:2])
    return [page if page.ndim == 2 else page[..., 2::-1] for page in pages]


def _is_wide_colour(file: Any) -> bool:
    if file.mode[0] in "IF":
        return False
    if file.format == "TIFF":
        is_interleaved = file.tag_v2.get(PLANAR_CONFIGURATION, 1) == 1  # as OpenCV needs it
        return is_interleaved and max(file.tag_v2.get(BITSPERSAMPLE, [1])) > 8
    return file.format == "PNG" and any(";16" in raw_mode for *_, raw_mode in file.tile)


def flattened(image: Image.Image) -> np.ndarray:
    """Return grey or RGB pixels, with transparent parts black."""
    if image.has_transparency_data:
        black = Image.new("RGBA", image.size, "black")
        image = Image.alpha_composite(black, image.convert("RGBA"))
    return np.array(image.convert("L" if image.mode in ("1", "L") else "RGB"))
