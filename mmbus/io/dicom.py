"""Ultrasound DICOM. pydicom is imported on first use, which keeps other commands quick."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mmbus.errors import MmbusError
from mmbus.io.dicom_spacing import pixel_aspect, regions_of
from mmbus.io.images import Scan, check_size, without_idle_colour

SUFFIXES = {".dcm", ".dicom"}
# Without a file header it starts with an early tag of group 2 or 8, and its VR or a short length.
_FIRST_TAG = re.compile(rb"[\x02\x08]\0[\0-\x20]\0([A-Z]{2}|.\0\0\0)", re.DOTALL)


def is_dicom(path: Path) -> bool:
    if path.suffix.lower() in SUFFIXES:
        return True
    with reading(path), path.open("rb") as file:
        start = file.read(132)
    return start[128:] == b"DICM" or bool(_FIRST_TAG.match(start))


def read(path: Path) -> Iterator[Scan]:
    """Check the header, and return the frames as a viewer shows them."""
    with reading(path):
        tags = _header(path)
        if (modality := tags.get("Modality")) and modality != "US":
            raise ValueError(f"its modality is {modality}, not ultrasound (US)")
        if "Rows" not in tags:
            raise ValueError("it holds no image, or is cut short")
        check_size(tags.Columns, tags.Rows)
        count = int(tags.get("NumberOfFrames") or 1)
        return _frames(path, tags, count)


def frame_count(path: Path) -> int:
    with reading(path):
        return int(_header(path).get("NumberOfFrames") or 1)


def _header(path: Path) -> Any:
    import pydicom

    return pydicom.dcmread(path, stop_before_pixels=True, force=True)


def _frames(path: Path, tags: Any, count: int) -> Iterator[Scan]:
    from mmbus.io.dicom_pixels import shown_frames

    with reading(path):
        done = 0
        for pixels in shown_frames(path, tags, count):
            yield Scan(
                without_idle_colour(pixels),
                frame=done if count > 1 else None,
                regions=regions_of(tags, done),
                pixel_aspect=pixel_aspect(tags),
                in_loop=count > 1,
            )
            done += 1
        if done < count:
            raise ValueError(f"it is cut short, after {done} of {count} frames")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # pydicom and each of its decoders have their own errors
        raise MmbusError(f"Cannot read {path}: {' '.join(str(error).split())}") from error
