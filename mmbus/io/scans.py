"""A file of any kind as scans: one for an image, and one per frame for a cine loop."""

import logging
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from mmbus.errors import MmbusError
from mmbus.io import dicom, images, video, volumes
from mmbus.io.images import Scan

SUFFIXES = images.SUFFIXES | dicom.SUFFIXES | video.SUFFIXES | volumes.SUFFIXES
_FEWEST_LEVELS = 4
_logger = logging.getLogger(__name__)


def read_frames(path: Path) -> Iterator[Scan]:
    """Decode a file's frames one at a time.

    A blank picture would pass for a scan without a lesion, so it is an error. In a loop that has
    other frames too, blank ones are passed over and named.
    """
    blank, any_shown = [], False
    for scan in _decode(path):
        if _is_blank(scan.pixels):
            blank.append(str(scan.frame))
        else:
            any_shown = True
            yield scan
    if not any_shown:
        raise MmbusError(f"Cannot read {path}: its picture is blank")
    if blank:
        _logger.warning("Blank frames of %s are skipped: %s", path, ", ".join(blank))


def _decode(path: Path) -> Iterator[Scan]:
    if path.suffix.lower() in video.SUFFIXES:
        return video.read(path)
    if volumes.is_volume(path):
        return volumes.read(path)
    return dicom.read(path) if dicom.is_dicom(path) else images.read(path)


def _is_blank(pixels: np.ndarray) -> bool:
    """The darkest and the brightest hundredth don't count, so a label on black is blank too."""
    grey = pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    shares = cv2.calcHist([grey], [0], None, [256], [0, 256]).cumsum(dtype=float) / grey.size
    darkest, brightest = np.searchsorted(shares, [0.01, 0.99])
    return bool(brightest - darkest < _FEWEST_LEVELS)


def holds_scan(path: Path) -> bool:
    """Whether a file is in a scan's format by its extension, or else by its first bytes."""
    if path.suffix == ".png" and path.with_suffix(".mrml").exists():
        return False  # the screenshot that 3D Slicer saves with a scene
    if path.suffix.lower() in SUFFIXES or volumes.is_volume(path):
        return True
    try:
        return path.name.upper() != "DICOMDIR" and (dicom.is_dicom(path) or images.is_image(path))
    except MmbusError:
        return True  # it can't be opened, and reading it will say so


def stem(path: Path) -> str:
    """Return a name without its extension. DICOM files are often named like ``1.2.840.17``."""
    if path.name.lower().endswith(".nii.gz"):
        return Path(path.stem).stem
    return path.stem if path.suffix.lower() in SUFFIXES else path.name
