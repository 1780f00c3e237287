"""NIfTI and NRRD files, turned as 3D Slicer and ITK-SNAP show them.

Positions are in millimetres, on axes that point to the patient's left, back and head (LPS).
"""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from mmbus.errors import MmbusError
from mmbus.io.images import Scan, check_size, without_idle_colour
from mmbus.io.levels import frames_to_8_bits
from mmbus.io.spacing import Region

SUFFIXES = {".nii", ".nrrd"}
MAX_VOXELS = 2**30
_LEFT, _BACK, _HEAD = np.eye(3)
# What points right and down on the screen, in a sagittal, a coronal and an axial view.
_VIEWS = ((_BACK, -_HEAD), (_LEFT, -_HEAD), (_LEFT, _BACK))
_RAS = (-1, -1, 1)
_NRRD_SPACES = {
    "right-anterior-superior": _RAS,
    "ras": _RAS,
    "left-anterior-superior": (1, -1, 1),
    "las": (1, -1, 1),
}
_MILLIMETRES = {"meter": 1000, "m": 1000, "cm": 10, "micron": 0.001, "um": 0.001}
_CHANNEL_KINDS = ("list", "vector", "rgb-color", "rgba-color", "3-color", "4-color")
# What a viewer fills in for a picture without a calibration: 1 mm, or 72 or 96 dots per inch.
_UNCALIBRATED = (1, 25.4 / 72, 25.4 / 96)


@dataclass(frozen=True)
class Volume:
    """``voxels`` is (columns, rows, slices, channels), and ``origin`` the first one's position.

    ``steps`` is (3, 3): the way to the next column, row and slice. ``fields`` is a NRRD header's
    text. ``turn`` lists what was done to the stored order, such as "flip 0".
    """

    voxels: np.ndarray
    steps: np.ndarray
    origin: np.ndarray
    fields: dict[str, str] = field(default_factory=dict)
    turn: tuple[str, ...] = ()

    @property
    def shape(self) -> tuple[int, int]:
        """The (H, W) of a slice."""
        return self.voxels.shape[1], self.voxels.shape[0]

    @property
    def spacing(self) -> np.ndarray:
        """A pixel's width and height."""
        return np.linalg.norm(self.steps[:2], axis=1)

    def slices(self) -> np.ndarray:
        """Return the voxels as (slices, H, W, channels)."""
        return self.voxels.transpose(2, 1, 0, 3)


def is_volume(path: Path) -> bool:
    return path.name.lower().endswith((*SUFFIXES, ".nii.gz"))


def read(path: Path) -> Iterator[Scan]:
    """Yield a scan per slice."""
    volume = read_volume(path)
    slices = volume.slices()
    count, channels = len(slices), slices.shape[3]
    if channels not in (1, 3, 4):
        raise MmbusError(f"Cannot read {path}: it has {channels} channels, and is not grey or RGB")
    pictures = np.ascontiguousarray(slices[..., 0] if channels == 1 else slices[..., :3])
    width_mm, height_mm = volume.spacing.tolist()
    is_calibrated = not np.isclose(width_mm, _UNCALIBRATED, rtol=1e-3).any()
    regions = [Region.everywhere(width_mm, height_mm)] if is_calibrated else []
    for number, pixels in enumerate(frames_to_8_bits(lambda: iter(pictures), count)):
        frame = number if count > 1 else None
        yield Scan(without_idle_colour(pixels), frame, regions, height_mm / width_mm)


def read_volume(path: Path) -> Volume:
    try:
        stored = _read_nrrd(path) if path.suffix.lower() == ".nrrd" else _read_nifti(path)
        volume = _as_shown(stored)
        check_size(*volume.shape)
    except (OSError, ValueError, EOFError, zlib.error) as error:
        raise MmbusError(f"Cannot read {path}: {' '.join(str(error).split())}") from error
    return volume


def _read_nifti(path: Path) -> Volume:
    import nibabel

    try:
        image: Any = nibabel.load(path, mmap=False)
    except (nibabel.filebasedimages.ImageFileError, nibabel.spatialimages.HeaderDataError) as error:
        raise ValueError("it is not NIfTI, or is cut short") from error
    _check_count(image.shape)
    voxels, header = np.asarray(image.dataobj), image.header
    columns, rows, slices, times = (*voxels.shape, 1, 1, 1)[:4]
    if voxels.dtype.names:
        voxels = structured_to_unstructured(voxels)  # RGB
    if times > 1 and slices > 1:
        raise ValueError("it is a series of volumes")
    voxels = voxels.reshape(columns, rows, slices * times, -1)
    unit = _MILLIMETRES.get(header.get_xyzt_units()[0], 1)
    if not header["sform_code"] and not header["qform_code"]:
        return Volume(voxels, np.diag([*header.get_zooms()[:2], 1]) * unit, np.zeros(3))
    placed = image.affine[:3].T * _RAS * unit
    return Volume(voxels, placed[:3], placed[3])


def _read_nrrd(path: Path) -> Volume:
    import nrrd

    try:
        with path.open("rb") as file:
            header = nrrd.read_header(file)
            if {"data file", "datafile"} & set(header):
                raise ValueError("its pixels are in another file. Save it as a single .nrrd")
            _check_count(header["sizes"])
            voxels = nrrd.read_data(header, file)
    except (nrrd.NRRDError, KeyError, StopIteration) as error:
        raise ValueError(f"it is not NRRD, or is cut short ({error})") from error

    steps = _nrrd_steps(header)
    if not 2 <= len(steps) <= 3 or voxels.ndim > len(steps) + 1:
        raise ValueError(f"its axes, of {voxels.shape}, are not those of a picture or a volume")
    voxels = np.moveaxis(voxels, list(steps), range(len(steps)))
    voxels = voxels.reshape(*(*voxels.shape[: len(steps)], 1)[:3], -1)
    signs = _NRRD_SPACES.get(header.get("space", "").lower(), 1)
    unit = _MILLIMETRES.get(header.get("space units", ["mm"])[0], 1)
    placed = np.zeros((4, 3))  # three steps and the origin, of which a plane gives only a part
    for row, vector in [*enumerate(steps.values()), (3, header.get("space origin", []))]:
        placed[row, : len(vector)] = vector
    placed = placed * signs * unit
    fields = {key: value for key, value in header.items() if isinstance(value, str)}
    return Volume(voxels, placed[:3], placed[3], fields)


def _nrrd_steps(header: dict[str, Any]) -> dict[int, np.ndarray]:
    """Return the step along each axis of space. The other axis holds colours or layers."""
    if "space directions" in header:
        directions = enumerate(np.array(step, float) for step in header["space directions"])
        return {axis: step for axis, step in directions if np.isfinite(step).all()}
    count = header["dimension"]
    kinds = header.get("kinds", ["domain"] * count)
    spacings = np.nan_to_num(header.get("spacings", np.ones(count)), nan=1)
    axes = [axis for axis in range(count) if kinds[axis].lower() not in _CHANNEL_KINDS]
    return {axis: np.eye(count, 3)[n] * spacings[axis] for n, axis in enumerate(axes)}


def _check_count(sizes: tuple[int, ...]) -> None:
    if not 0 < np.prod(sizes, dtype=float) <= MAX_VOXELS:
        raise ValueError(f"it has no voxels, or more than {MAX_VOXELS:,}")


def _as_shown(volume: Volume) -> Volume:
    """Order and flip the axes, so that columns run to the right of the screen and rows down."""
    sizes = volume.voxels.shape[:3]
    through = sizes.index(1) if 1 in sizes and sizes[2] > 1 else 2
    first, second = (axis for axis in range(3) if axis != through)
    normal = np.cross(volume.steps[first], volume.steps[second])
    if not np.isfinite([*normal, *volume.origin]).all() or not normal.any():
        raise ValueError("its header gives its pixels no size or direction")
    right, down = _VIEWS[np.abs(normal).argmax()]
    along = np.abs(volume.steps @ right) / np.linalg.norm(volume.steps, axis=1).clip(1e-12)
    is_transposed = along[second] > along[first]
    order = [second, first, through] if is_transposed else [first, second, through]

    voxels, steps, origin = volume.voxels.transpose(*order, 3), volume.steps[order], volume.origin
    turn = ["transpose"] if is_transposed else []
    for axis, forwards in enumerate((right, down)):
        if steps[axis] @ forwards < 0:
            origin = origin + steps[axis] * (voxels.shape[axis] - 1)
            voxels, steps[axis] = np.flip(voxels, axis), -steps[axis]
            turn.append(f"flip {axis}")
    return replace(volume, voxels=voxels, steps=steps, origin=origin, turn=tuple(turn))
