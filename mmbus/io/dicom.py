"""Ultrasound DICOM. pydicom is imported on first use, which keeps other commands quick."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from mmbus.errors import MmbusError
from mmbus.io.images import check_size, to_8_bits, without_idle_colour
from mmbus.io.spacing import Region

SUFFIXES = {".dcm", ".dicom"}
_TISSUE_2D, _CENTIMETRES = 1, 3


def is_dicom(path: Path) -> bool:
    if path.suffix.lower() in SUFFIXES:
        return True
    with _reading(path), path.open("rb") as file:
        return file.read(132)[128:] == b"DICM"


def read(path: Path) -> tuple[int, list[Region], Iterator[np.ndarray]]:
    """Return the number of frames, the calibrated regions, and the frames as shown."""
    with _reading(path):
        tags = _header(path)
        if (modality := tags.get("Modality")) and modality != "US":
            raise ValueError(f"its modality is {modality}, not ultrasound (US)")
        if "Rows" not in tags:
            raise ValueError("it holds no image, or is cut short")
        check_size(tags.Columns, tags.Rows)
        count = int(tags.get("NumberOfFrames") or 1)
        return count, _regions(tags), _frames(path, tags, count)


def patient_key(path: Path) -> str:
    """Return what tells this patient from others. It identifies them, so never store or show it."""
    with _reading(path):
        tags = _header(path)
    for name in ("PatientID", "PatientName", "StudyInstanceUID"):
        # Raw bytes: pydicom's warnings about an odd value would quote it.
        if name in tags and (value := bytes(tags.get_item(name).value or b"").strip(b"\0 ")):
            return f"{name}:{value.hex()}"
    return ""


def _header(path: Path) -> Any:
    import pydicom

    return pydicom.dcmread(path, stop_before_pixels=True, force=True)


def _frames(path: Path, tags: Any, count: int) -> Iterator[np.ndarray]:
    from pydicom.pixels import iter_pixels

    with _reading(path):
        done = 0
        for pixels in iter_pixels(path):  # YBR arrives as RGB
            yield without_idle_colour(_as_shown(pixels, tags))
            done += 1
        if done < count:
            raise ValueError(f"it is cut short, after {done} of {count} frames")


def _as_shown(pixels: np.ndarray, tags: Any) -> np.ndarray:
    from pydicom.pixels import apply_color_lut, apply_modality_lut

    kind, bits = tags.PhotometricInterpretation, tags.BitsStored
    if kind == "PALETTE COLOR":
        return to_8_bits(apply_color_lut(pixels, tags)[..., :3])
    if pixels.ndim == 2 and tags.get("WindowWidth") and tags.get("WindowCenter") is not None:
        centre, width = (float(np.ravel(each)[0]) for each in (tags.WindowCenter, tags.WindowWidth))
        shares = (apply_modality_lut(pixels, tags) - (centre - 0.5)) / max(width - 1, 1) + 0.5
        pixels = (shares.clip(0, 1) * 255).round().astype(np.uint8)
    else:
        pixels = to_8_bits(pixels, bits if bits < 16 else None)
    return 255 - pixels if kind == "MONOCHROME1" else pixels


def _regions(tags: Any) -> list[Region]:
    """A region wider than the image means that it was resized after it was calibrated."""
    listed = tags.get("SequenceOfUltrasoundRegions")
    if not listed and len(spacing := np.ravel(tags.get("PixelSpacing") or [])) == 2:
        return [Region.everywhere(float(spacing[1]), float(spacing[0]))] if all(spacing) else []
    regions = []
    for each in listed or []:
        box = tuple(
            each.get(f"RegionLocation{end}") for end in ("MinX0", "MinY0", "MaxX1", "MaxY1")
        )
        units = {each.get(f"PhysicalUnits{axis}Direction") for axis in "XY"}
        x, y = (10 * abs(each.get(f"PhysicalDelta{axis}") or 0) for axis in "XY")
        flat = each.get("RegionSpatialFormat", _TISSUE_2D) == _TISSUE_2D
        if flat and units == {_CENTIMETRES} and x and y and None not in box:
            regions += [Region(box, (x, y))] if box[2] <= tags.Columns else []
    return regions


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # pydicom and each of its decoders have their own errors
        raise MmbusError(f"Cannot read {path}: {' '.join(str(error).split())}") from error
