"""A file of any kind as scans: one for an image, and one per frame for a cine loop."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mmbus.errors import MmbusError
from mmbus.io import dicom, images
from mmbus.io.spacing import Region

SUFFIXES = images.SUFFIXES | dicom.SUFFIXES


@dataclass(frozen=True)
class Scan:
    """``frame`` counts from 0, and is ``None`` in a file with one picture."""

    pixels: np.ndarray
    frame: int | None = None
    regions: Sequence[Region] = ()


def read_frames(path: Path) -> Iterator[Scan]:
    """Decode a file's frames one at a time."""
    count, regions, frames = dicom.read(path) if dicom.is_dicom(path) else images.read(path)
    for number, pixels in enumerate(frames):
        yield Scan(pixels, number if count > 1 else None, regions)


def holds_scan(path: Path) -> bool:
    """Whether a file is an image or DICOM by its extension, or else by its first bytes."""
    if path.suffix.lower() in SUFFIXES:
        return True
    try:
        return path.name.upper() != "DICOMDIR" and (dicom.is_dicom(path) or images.is_image(path))
    except MmbusError:
        return True  # it can't be opened, and reading it will say so


def stem(path: Path) -> str:
    """Return a name without its extension. DICOM files are often named like ``1.2.840.17``."""
    return path.stem if path.suffix.lower() in SUFFIXES else path.name
