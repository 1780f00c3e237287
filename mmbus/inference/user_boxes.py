"""Boxes with which a user points at lesions. A box is x1, y1, x2, y2 in the scan's pixels."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from mmbus.errors import MmbusError
from mmbus.io.names import ByPath, listed
from mmbus.io.tables import Row, read_table

_SCAN_COLUMNS = ("image", "source", "file", "filename", "file_name", "path", "scan", "id")
_CORNER_COLUMNS = (
    ("x1", "y1", "x2", "y2"),
    ("xmin", "ymin", "xmax", "ymax"),
    ("x_min", "y_min", "x_max", "y_max"),
)
MIN_SIDE = 2
MIN_INSIDE = 0.5  # the share of a box that must lie in its scan


@dataclass(frozen=True)
class UserBox:
    """Without a ``frame``, it holds for every frame of a cine loop."""

    corners: tuple[float, ...]
    frame: int | None = None

    def within(self, shape: Sequence[int], source: str) -> list[float]:
        """Return the corners, cut to a scan of this (H, W)."""
        given = np.reshape(self.corners, (2, 2))
        cut = given.clip(0, shape[1::-1])
        if np.ptp(cut, axis=0).prod() < MIN_INSIDE * np.ptp(given, axis=0).prod():
            raise MmbusError(
                f"The box {_text(self.corners)} lies outside {source}, which is {shape[1]} pixels "
                f"wide and {shape[0]} high."
            )
        return cut.ravel().tolist()


def parse_boxes(given: Any, place: str = "A box") -> list[UserBox]:
    """Take four numbers, or several such boxes."""
    try:
        boxes = np.atleast_2d(np.asarray(given, float))
    except (TypeError, ValueError) as error:
        raise MmbusError(f"{place} is four numbers, x1 y1 x2 y2, not {given}.") from error
    if boxes.shape[1:] != (4,) or not len(boxes) or not np.isfinite(boxes).all():
        raise MmbusError(f"{place} is four numbers, x1 y1 x2 y2, not {given}.")
    for box in boxes:
        if (box[2:] - box[:2]).min() < MIN_SIDE:
            raise MmbusError(
                f"{place} runs from its top left corner to its bottom right, in pixels, and is at "
                f"least {MIN_SIDE} wide and high. {_text(box)} does not."
            )
    return [UserBox(tuple(box)) for box in boxes.tolist()]


def read_boxes(path: Path, names: Sequence[Sequence[str]]) -> dict[int, list[UserBox]]:
    """Read a table with a row per box. Return them by the place of their scan in ``names``.

    Each scan has one name or more, such as its path and its id in a data set.
    """
    table = read_table(path, lambda columns: bool(_columns(columns)))
    if table is None:
        raise MmbusError(f"{path} needs rows under the columns image, x1, y1, x2 and y2.")
    scan_column, *corner_columns = _columns(set(table.headings))
    scans = ByPath((name, index) for index, own in enumerate(names) for name in own)
    boxes, unclear = defaultdict(list), []
    for row in table.rows:
        matches = set(scans.matches(row[scan_column]))
        if len(matches) == 1:
            boxes[matches.pop()].append(_read_box(row, corner_columns))
        else:
            unclear.append(f"{row[scan_column] or 'a blank'} ({row.place})")
    if unclear:
        raise MmbusError(f"These rows name no single scan of the inputs: {listed(unclear)}")
    return boxes


def _columns(present: set[str]) -> list[str]:
    """Return the scan's column and the corners' four, or nothing if any is missing."""
    scan = next((name for name in _SCAN_COLUMNS if name in present), None)
    corners = next((names for names in _CORNER_COLUMNS if present.issuperset(names)), None)
    return [scan, *corners] if scan and corners else []


def _read_box(row: Row, columns: Sequence[str]) -> UserBox:
    cells = [row[column].replace(",", ".") for column in columns]
    (box,) = parse_boxes(cells, f"The box in {row.place}")
    frame = row["frame"].removesuffix(".0")
    if frame and not frame.isdecimal():
        raise MmbusError(f"{row.place}: frames count from 0, and {frame!r} is no such number.")
    return UserBox(box.corners, int(frame) if frame else None)


def _text(box: Any) -> str:
    return " ".join(f"{value:g}" for value in box)
