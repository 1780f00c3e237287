"""Masks in NIfTI and NRRD files, laid onto their scans.

Such a mask has a position of its own. It may be stored in another order than its scan, and
3D Slicer may crop it to what was drawn.
"""

import re
from pathlib import Path

import numpy as np

from mmbus.errors import MmbusError
from mmbus.io.volumes import Volume, is_volume, read_volume

Shape = tuple[int, int]
_SEGMENT = re.compile(r"Segment(\d+)_(?:ID|Name)")
_REFERENCE = re.compile(r"Reference image geometry\|([^|]+)\|")
_TOLERANCE = 0.1  # of a pixel


def is_segmentation(path: Path) -> bool:
    """Whether a file is named as 3D Slicer's segmentations are."""
    return path.name.lower().endswith(".seg.nrrd")


def read_onto(path: Path, shape: Shape, scan: Path | None = None) -> tuple[Volume, np.ndarray]:
    """Return a mask's file, and its values as (H, W, layers) on a scan of that (H, W)."""
    mask = read_volume(path)
    grid = read_volume(scan) if scan and is_volume(scan) else None
    try:
        return mask, _lay_onto(mask, shape, grid)
    except ValueError as error:
        raise MmbusError(f"Cannot use {path}: {error}") from error


def check_picture_fits(path: Path, scan: Path) -> None:
    """A mask without a position could follow a turned scan as it is stored, or as it is shown."""
    if is_volume(scan) and read_volume(scan).turn:
        raise MmbusError(
            f"Cannot use {path}: {scan.name} is stored flipped or turned, and a picture does not "
            "say whether it is too. Save the mask as NIfTI or NRRD"
        )


def segments(mask: Volume, layers: np.ndarray) -> list[tuple[str, np.ndarray]]:
    """Return the name and mask of each segment in 3D Slicer's (H, W, layers). Some may overlap."""
    numbers = {int(match[1]) for key in mask.fields if (match := _SEGMENT.fullmatch(key))}
    found = []
    for number in sorted(numbers):
        name, layer, value = (
            mask.fields.get(f"Segment{number}_{key}") for key in ("Name", "Layer", "LabelValue")
        )
        # Before version 4.11, each segment had a layer to itself.
        try:
            pixels = layers[..., int(layer or (number if layers.shape[2] > 1 else 0))]
            found.append((name or "", pixels == int(value) if value else pixels > 0))
        except (IndexError, ValueError) as error:
            raise MmbusError(f"the segment {name} has no valid layer and value") from error
    return found or [("", layers.max(2) > 0)]


def _lay_onto(mask: Volume, shape: Shape, scan: Volume | None) -> np.ndarray:
    placed = np.zeros((*shape, mask.voxels.shape[3]), mask.voxels.dtype)
    voxels = np.nan_to_num(mask.voxels)
    columns, rows, slices = np.nonzero(voxels.any(3))
    if not len(slices):
        return placed
    if slices.min() < slices.max():
        raise ValueError("it is drawn on several slices, and its scan has one")
    left, top = _corner_on_volume(mask, scan) if scan else _corner_on_picture(mask, shape)
    x, y = columns + left, rows + top
    if x.min() < 0 or y.min() < 0 or x.max() >= shape[1] or y.max() >= shape[0]:
        raise _misplaced()
    placed[y, x] = voxels[columns, rows, slices]
    return placed


def _corner_on_volume(mask: Volume, scan: Volume) -> list[int]:
    """Return the scan's column and row at which the mask starts."""
    is_whole = mask.shape == scan.shape
    if is_whole and mask.turn == scan.turn and _has_no_position(mask):
        return [0, 0]
    drift = np.linalg.norm(mask.steps[:2] - scan.steps[:2], axis=1) * mask.shape[::-1]
    if (drift > _TOLERANCE * scan.spacing).any():
        sizes = ("×".join(f"{mm:.4g}" for mm in each.spacing) for each in (mask, scan))
        raise ValueError(
            "its pixels differ from its scan's in size or direction ({} mm for {} mm). "
            "Export it with the scan as its reference volume".format(*sizes)
        )
    corner = _in_pixels(mask.origin - scan.origin, scan)
    if is_whole and any(corner):
        raise _misplaced()
    if not is_whole and not any(corner) and not _is_from_slicer(mask):
        raise _other_size(mask.shape, scan.shape)
    return corner


def _corner_on_picture(mask: Volume, shape: Shape) -> list[int]:
    """Viewers put a picture's first pixel at the origin, and keep its order in what they save."""
    drawn_on = _reference_shape(mask)
    if mask.turn:
        # Only its position shows that it was turned with its header, and not without.
        corner = _in_pixels(mask.origin, mask)
        if mask.shape == shape and any(corner):
            raise _misplaced()
    elif drawn_on and drawn_on != shape:
        raise _other_size(drawn_on, shape)
    elif mask.shape == shape:
        corner = [0, 0]
    else:
        offset = mask.fields.get("Segmentation_ReferenceImageExtentOffset", "0 0").split()
        corner = [int(number) for number in offset[:2]]
        corner = corner if any(corner) else _in_pixels(mask.origin, mask)
    if mask.shape != shape and not any(corner) and not _is_from_slicer(mask):
        raise _other_size(mask.shape, shape)
    return corner


def _reference_shape(mask: Volume) -> Shape | None:
    """Return the (H, W) of the scan that 3D Slicer drew it on: after 16 numbers, its extent."""
    match = _REFERENCE.search(mask.fields.get("Segmentation_ConversionParameters", ""))
    if not match:
        return None
    left, right, top, bottom = (int(number) for number in match[1].split(";")[16:20])
    return bottom - top + 1, right - left + 1


def _in_pixels(way: np.ndarray, grid: Volume) -> list[int]:
    pixels = way @ np.linalg.pinv(grid.steps[:2])
    if np.abs(pixels - pixels.round()).max() > _TOLERANCE:
        raise _misplaced()
    return pixels.round().astype(int).tolist()


def _has_no_position(mask: Volume) -> bool:
    """Whether it was saved from an array, with pixels of 1 mm and a corner at the origin."""
    height, width = mask.shape
    corners = [(0, 0), (width - 1, 0), (0, height - 1), (width - 1, height - 1)]
    positions = mask.origin + np.array(corners) @ mask.steps[:2]
    return bool(np.allclose(mask.spacing, 1) and np.isclose(positions, 0).all(1).any())


def _is_from_slicer(mask: Volume) -> bool:
    return any(map(_SEGMENT.fullmatch, mask.fields))


def _misplaced() -> ValueError:
    return ValueError(
        "the origin and directions in its header do not put it on its scan. "
        "Open both in 3D Slicer or ITK-SNAP, and save it with the scan's geometry"
    )


def _other_size(drawn: Shape, shape: Shape) -> ValueError:
    return ValueError(f"it is for {drawn[1]}×{drawn[0]} pixels, not {shape[1]}×{shape[0]}")
