"""YOLO's text labels: a line per object, with its class and then a box or a polygon.

Coordinates are shares of the picture's width and height. A box is its centre, width and height. A
prediction's line may end with its confidence.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mmbus.errors import MmbusError

NAME_FILES = ("data.yaml", "dataset.yaml", "*.yaml", "*.yml", "classes.txt", "*.names")
_OVERHANG = 0.5  # some tools let an object reach beyond the picture


@dataclass(frozen=True)
class YoloObject:
    """``points`` are a polygon's, or the two corners of a box. ``place`` is its file and line."""

    place: str
    number: int
    points: np.ndarray
    confidence: float | None

    @property
    def is_box(self) -> bool:
        return len(self.points) == 2

    def in_pixels(self, shape: tuple[int, int]) -> np.ndarray:
        return self.points * shape[::-1]


def read_objects(path: Path, name: str) -> list[YoloObject]:
    """Read a label file, which messages call ``name``."""
    objects = []
    for row, line in enumerate(_lines(path), 1):
        place = f"{name}, line {row}"
        try:
            objects += [_parse(line, place)] if line.strip() else []
        except ValueError as error:
            raise MmbusError(f"{place} is not a YOLO label: {error}.") from error
    return objects


def _parse(line: str, place: str) -> YoloObject:
    number, *values = map(float, line.split())
    if not number.is_integer() or number < 0:
        raise ValueError(f"its class is {number:g}, and not a whole number from 0 up")
    if len(values) < 4:
        raise ValueError("it has too few numbers for a box")
    confidence = values.pop() if len(values) % 2 else None
    if confidence is not None and not 0 <= confidence <= 1:
        raise ValueError(f"it ends in {confidence:g}, which is not a confidence from 0 to 1")
    if not all(-_OVERHANG <= value <= 1 + _OVERHANG for value in values):
        raise ValueError("its coordinates are not shares of the picture, from 0 to 1")
    points = np.reshape(values, (-1, 2))
    if len(points) == 2:
        centre, size = points
        if size.min() < 0:
            raise ValueError("its box has a negative size")
        points = np.array([centre - size / 2, centre + size / 2])
    return YoloObject(place, int(number), points, confidence)


def box_line(number: int, box: np.ndarray, shape: tuple[int, int]) -> str:
    """Return the line of x1, y1, x2, y2 in a picture of that (H, W)."""
    first, last = np.reshape(box, (2, 2))
    return points_line(number, np.array([(first + last) / 2, last - first]), shape)


def points_line(number: int, points: np.ndarray, shape: tuple[int, int]) -> str:
    shares = (points / shape[::-1]).ravel()
    return " ".join([str(number), *(f"{share:.6f}" for share in shares)]) + "\n"


def class_names(folder: Path, top: Path) -> dict[int, str]:
    """Return the names in the nearest file that gives any, from ``folder`` up to ``top``."""
    for place in (folder, *folder.parents):
        if not place.is_relative_to(top):
            break
        for path in (path for pattern in NAME_FILES for path in sorted(place.glob(pattern))):
            if not path.name.startswith(".") and (names := _names_in(path)):
                return names
    return {}


def _names_in(path: Path) -> dict[int, str]:
    import yaml

    if path.suffix not in (".yaml", ".yml"):
        return {number: name.strip() for number, name in enumerate(_lines(path)) if name.strip()}
    try:
        content = yaml.load("\n".join(_lines(path)), yaml.BaseLoader)  # all values stay text
        names = content.get("names") if isinstance(content, dict) else None
        pairs = names.items() if isinstance(names, dict) else enumerate(names or [])
        return {int(number): str(name) for number, name in pairs}
    except (yaml.YAMLError, ValueError) as error:
        raise MmbusError(f"Cannot read the class names in {path}: {error}") from error


def _lines(path: Path) -> list[str]:
    try:
        return path.read_text("utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise MmbusError(f"Cannot read {path}: it is not UTF-8 text.") from error
