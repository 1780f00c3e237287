"""A lesion's measurements, as a report gives them.

A line is (2, 2): the x and y of its two ends. ``spacing`` is a pixel's width and height.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from mmbus.data.lesion_masks import LesionMask
from mmbus.data.lesions import Lesion
from mmbus.io.spacing import Region, spacing_at


class _Sizes(NamedTuple):
    """In the unit of the spacing, but for the ``callipers``, which are in pixels."""

    long_axis: float
    short_axis: float
    area: float
    depth: float
    callipers: list[list[float]]


def measured(
    lesion: Lesion, regions: Sequence[Region], skin: float = 0.0, pixel_aspect: float = 1.0
) -> Lesion:
    """Add its measurements, from its mask, or else from its box.

    ``skin`` is the row at which its scan area starts. ``pixel_aspect`` is a pixel's height over
    its width, for when no region gives its size.
    """
    pixels = _sizes(lesion, (1, 1), skin)
    spacing = spacing_at(regions, lesion.box)
    width, height = _sides(lesion) * (spacing or (1, pixel_aspect))
    lesion = replace(
        lesion,
        diameter_px=pixels.long_axis,
        short_axis_px=pixels.short_axis,
        area_px=pixels.area,
        depth_px=pixels.depth,
        parallel=bool(width > height),
        callipers=pixels.callipers,
    )
    if not spacing:
        return lesion
    millimetres = _sizes(lesion, spacing, skin)
    return replace(
        lesion,
        diameter_mm=millimetres.long_axis,
        short_axis_mm=millimetres.short_axis,
        area_mm2=millimetres.area,
        depth_mm=millimetres.depth,
        callipers=millimetres.callipers,
    )


def _extent(lesion: Lesion) -> np.ndarray:
    """Return its top left and bottom right corner."""
    return np.reshape(lesion.mask.box if lesion.mask else lesion.box, (2, 2))


def _sides(lesion: Lesion) -> np.ndarray:
    return np.ptp(_extent(lesion), axis=0)


def _sizes(lesion: Lesion, spacing: Sequence[float], skin: float) -> _Sizes:
    pixel = np.array(spacing, float)
    if lesion.mask:
        outline = _outline(lesion.mask)
        long_axis = _long_axis(outline, pixel)
        short_axis = _short_axis(outline * pixel, _direction(long_axis), pixel)
        area = np.count_nonzero(lesion.mask.pixels) * pixel.prod()
    else:
        long_axis, short_axis = _axes_of_box(_extent(lesion) * pixel)
        area = np.pi / 4 * _length(long_axis) * _length(short_axis)
    top = _extent(lesion)[0, 1]
    return _Sizes(
        long_axis=round(_length(long_axis), 2),
        short_axis=round(min(_length(short_axis), _length(long_axis)), 2),
        area=round(float(area), 2),
        depth=round(float(max(top - skin, 0) * pixel[1]), 2),
        callipers=[(line / pixel).ravel().round(2).tolist() for line in (long_axis, short_axis)],
    )


def _outline(mask: LesionMask) -> np.ndarray:
    """Return the middle of each pixel on its edge, as (N, 2) in the scan's pixels."""
    pixels = mask.pixels.astype(np.uint8)
    contours, _ = cv2.findContours(pixels, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return (np.concatenate(contours)[:, 0] + mask.corner + 0.5).astype(np.float32)


def _long_axis(outline: np.ndarray, pixel: np.ndarray) -> np.ndarray:
    """Join the two points that lie farthest apart."""
    hull = cv2.convexHull(outline)[:, 0] * pixel
    distances = np.linalg.norm(hull[:, None] - hull, axis=2)
    ends = hull[list(np.unravel_index(distances.argmax(), distances.shape))]
    return _to_the_edge(ends, _direction(ends), pixel)


def _short_axis(points: np.ndarray, along: np.ndarray, pixel: np.ndarray) -> np.ndarray:
    """Cut the outline into strips at right angles to the long axis, and span the longest."""
    across = np.array([-along[1], along[0]])
    positions, offsets = points @ along, points @ across
    # A strip is as wide as the outline's longest step, so that both sides have a point in it.
    strip_width = np.abs(along) @ pixel
    strips = ((positions - positions.min()) / strip_width).round().astype(int)
    lowest, highest = np.full(strips.max() + 1, np.inf), np.full(strips.max() + 1, -np.inf)
    np.minimum.at(lowest, strips, offsets)
    np.maximum.at(highest, strips, offsets)
    spans = highest - lowest
    longest = np.flatnonzero(np.isclose(spans, spans.max()))
    strip = longest[len(longest) // 2]
    position = positions.min() + strip * strip_width
    ends = position * along + np.outer([lowest[strip], highest[strip]], across)
    return _to_the_edge(ends, across, pixel)


def _to_the_edge(line: np.ndarray, direction: np.ndarray, pixel: np.ndarray) -> np.ndarray:
    """Add half a pixel at each end, since the outline runs through the middles of pixels."""
    half = np.linalg.norm(direction * pixel) / 2
    return line + np.outer([-half, half], direction)


def _axes_of_box(corners: np.ndarray) -> list[np.ndarray]:
    """Return the two lines through its middle, with the longer first."""
    (x1, y1), (x2, y2) = corners
    x, y = corners.mean(0)
    lines = np.array([[x1, y], [x2, y]]), np.array([[x, y1], [x, y2]])
    return sorted(lines, key=_length, reverse=True)


def _length(line: np.ndarray) -> float:
    return float(np.linalg.norm(line[1] - line[0]))


def _direction(line: np.ndarray) -> np.ndarray:
    """A single pixel has no direction, and counts as lying flat."""
    length = _length(line)
    return (line[1] - line[0]) / length if length else np.array([1.0, 0.0])
