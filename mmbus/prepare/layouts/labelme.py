"""LabelMe: a JSON file of shapes per scan."""

import base64
import io
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from mmbus.data.labels import UNDIAGNOSED, scan_label
from mmbus.data.polygons import fill_polygon
from mmbus.errors import MmbusError
from mmbus.io.files import read_json
from mmbus.prepare.annotations import Annotation, ScanFinder, annotated_cases, check_size
from mmbus.prepare.audit import Fault, Kind
from mmbus.prepare.cases import Case, Outline, Shape
from mmbus.prepare.source import Source

Entry = dict[str, Any]
_MEASUREMENTS = ("point", "points", "line")
_WIDEST_GAP = 0.25  # between the ends of a line strip that is an outline, as a share of its size


def read(source: Source) -> list[Case] | None:
    files = [path for path in source.lists({".json"}) if b'"shapes"' in path.read_bytes()]
    finder, annotated = ScanFinder(source), {}
    for path in files:
        place = source.name_from_top(path)
        try:
            content = read_json(path)
            if image := finder.find(path, content.get("imagePath") or ""):
                annotated[image] = _annotations(source, path, content)
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            fault = f"{error} is missing" if isinstance(error, KeyError) else error
            raise MmbusError(f"{place} is not valid as LabelMe JSON: {fault}") from error
    return annotated_cases(source, annotated) if files else None


def _annotations(source: Source, path: Path, content: Entry) -> list[Annotation]:
    """Shapes with one label and ``group_id`` are one lesion. Ticked flags may give its class."""
    stated = int(content.get("imageHeight") or 0), int(content.get("imageWidth") or 0)
    shapes = content["shapes"]
    # Points and lines beside an outline measure it. On their own they are reported.
    shapes = [each for each in shapes if each.get("shape_type") not in _MEASUREMENTS] or shapes
    of_scan = _flagged(source, content)
    groups = defaultdict(list)
    for number, shape in enumerate(shapes):
        label = source.labels.of_class(str(shape["label"]), source.name_from_top(path))
        if label == UNDIAGNOSED:
            label = _flagged(source, shape) or of_scan or label
        group = shape.get("group_id")
        groups[label, f"shape {number + 1}" if group is None else f"group {group}"].append(shape)
    if of_scan and not groups:
        return [Annotation(of_scan, lambda _: [])]
    return [
        Annotation(label, partial(_draw, f"{path.name}, {group}", label, members, stated))
        for (label, group), members in groups.items()
    ]


def _flagged(source: Source, entry: Entry) -> str | None:
    """Return the diagnosis among the flags that are ticked."""
    ticked = (name for name, is_set in (entry.get("flags") or {}).items() if is_set)
    label = scan_label(filter(None, map(source.labels.meaning, ticked)))
    return None if label == "normal" else label


def _draw(place: str, label: str, shapes: list[Entry], stated: Shape, size: Shape) -> list[Outline]:
    check_size(stated, size)
    try:
        outlines = [each for each in shapes if each.get("shape_type") != "rectangle"]
        if outlines:
            mask = np.any([_mask(each, size) for each in outlines], axis=0)
            return [Outline(place, mask, label=label, whole=True)]
        corners = np.concatenate([_points(each) for each in shapes])
        return [Outline(place, box=[*corners.min(0), *corners.max(0)], label=label)]
    except (KeyError, TypeError, ValueError, IndexError, OSError) as error:
        raise Fault(Kind.BAD_MASK, f"{place} cannot be read: {error}") from error


def _points(shape: Entry) -> np.ndarray:
    points = np.array(shape["points"], float).reshape(-1, 2)
    if not points.size or not np.isfinite(points).all():
        raise ValueError("it has no valid points")
    return points


def _mask(shape: Entry, size: Shape) -> np.ndarray:
    kind, points = shape.get("shape_type") or "polygon", _points(shape)
    if kind == "circle":
        y, x = np.ogrid[: size[0], : size[1]]
        return np.hypot(x - points[0, 0], y - points[0, 1]) <= np.linalg.norm(points[1] - points[0])
    if kind == "mask":
        canvas = Image.new("L", size[::-1])
        with Image.open(io.BytesIO(base64.b64decode(shape["mask"]))) as patch:
            canvas.paste(patch.convert("L"), tuple(points[0].astype(int).tolist()))
        return np.asarray(canvas) > 0
    gap, extent = np.linalg.norm(points[-1] - points[0]), np.ptp(points, axis=0).max()
    is_open = kind == "linestrip" and gap > _WIDEST_GAP * extent
    if kind in _MEASUREMENTS or is_open or len(points) < 3:
        raise ValueError(f"it is a {kind} that encloses no area")
    return fill_polygon(points, size)
