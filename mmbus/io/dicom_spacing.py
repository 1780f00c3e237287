"""The size and shape of a DICOM file's pixels. ``tags`` is its header, from pydicom."""

from typing import Any

import numpy as np

from mmbus.io.spacing import Region

_TISSUE_2D, _CENTIMETRES = 1, 3


def regions_of(tags: Any, frame: int) -> list[Region]:
    """Return the ultrasound regions, or in a file without any, a frame's ``PixelSpacing``."""
    if listed := tags.get("SequenceOfUltrasoundRegions"):
        regions = [region for each in listed if (region := _region(each))]
        # A region that does not fit shows that the image was resized after it was calibrated.
        fit = all(box[2] <= tags.Columns and box[3] <= tags.Rows for box, _ in regions)
        return regions if fit else []
    own = list(tags.get("PerFrameFunctionalGroupsSequence") or [])[frame : frame + 1]
    groups = [*own, *(tags.get("SharedFunctionalGroupsSequence") or [])]
    measures = [each for group in groups for each in group.get("PixelMeasuresSequence") or []]
    for holder in [*measures, tags]:
        if spacing := _height_and_width(holder.get("PixelSpacing")):
            return [Region.everywhere(width_mm=spacing[1], height_mm=spacing[0])]
    return []


def pixel_aspect(tags: Any) -> float:
    """Return a pixel's height over its width."""
    height, width = _height_and_width(tags.get("PixelAspectRatio")) or (1, 1)
    return height / width


def _region(item: Any) -> Region | None:
    """Traces and M-mode strips have regions too, in other units."""
    box = tuple(item.get(f"RegionLocation{end}") for end in ("MinX0", "MinY0", "MaxX1", "MaxY1"))
    units = {item.get(f"PhysicalUnits{axis}Direction") for axis in "XY"}
    x, y = (10 * abs(item.get(f"PhysicalDelta{axis}") or 0) for axis in "XY")
    is_tissue = item.get("RegionSpatialFormat", _TISSUE_2D) == _TISSUE_2D
    if is_tissue and units == {_CENTIMETRES} and x and y and None not in box:
        return Region(box, (x, y))
    return None


def _height_and_width(value: Any) -> tuple[float, float] | None:
    sides = [float(side or 0) for side in np.ravel(value or [])]
    return (sides[0], sides[1]) if len(sides) == 2 and min(sides) > 0 else None
