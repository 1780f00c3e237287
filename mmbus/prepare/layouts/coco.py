"""COCO JSON with polygons, run lengths or only boxes, as CVAT and Label Studio export it."""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from mmbus.data.labels import UNDIAGNOSED, scan_label
from mmbus.data.rle import decode_mask
from mmbus.errors import MmbusError
from mmbus.io.files import read_json
from mmbus.io.tables import Row, Table, column_name
from mmbus.prepare.annotations import check_size
from mmbus.prepare.audit import Kind
from mmbus.prepare.cases import Case, Outline, Shape
from mmbus.prepare.columns import DETAILS, by_role, choose_columns, details_of
from mmbus.prepare.labels import whole_number
from mmbus.prepare.patient_column import identifies
from mmbus.prepare.source import Source

Entry = dict[str, Any]
_STANDARD_FIELDS = {"id", "width", "height", "license", "flickr_url", "coco_url", "date_captured"}


def read(source: Source) -> list[Case] | None:
    files = [path for path in source.lists({".json"}) if b'"annotations"' in path.read_bytes()]
    cases: dict[Path, Case] = {}
    listed_in: dict[Path, Path] = {}
    for path in files:
        source.used.add(path)
        try:
            found = list(_cases(source, path, read_json(path)))
        except (KeyError, TypeError, AttributeError) as error:
            fault = f"{error} is missing" if isinstance(error, KeyError) else error
            raise MmbusError(f"{path.name} is not valid as COCO JSON: {fault}") from error
        for case in found:
            if case.image in cases:
                raise MmbusError(
                    f"{source.name(case.image)} is listed in {listed_in[case.image].name}, and "
                    f"again in {path.name}. List it once, or give one file as the source."
                )
            cases[case.image], listed_in[case.image] = case, path
    return list(cases.values()) if files else None


def _cases(source: Source, path: Path, content: Entry) -> Iterator[Case]:
    categories = {str(category["id"]): str(category["name"]) for category in content["categories"]}
    drawn = defaultdict(list)
    for annotation in content["annotations"]:
        place = f"{path.name}, annotation {annotation.get('id', '')}"
        label = source.labels.of_class(categories[str(annotation["category_id"])], place)
        drawn[str(annotation["image_id"])].append((place, label, annotation))
    table = _as_table(path, content["images"])
    chosen = choose_columns(table, source, DETAILS, key="file_name")
    rows = by_role(table, chosen | {"image": ["file_name"]}, source)
    for entry, row in zip(content["images"], rows, strict=True):
        annotations = drawn.pop(str(entry["id"]), [])
        if not (image := source.find_scan(entry["file_name"], row.place, path)):
            source.note(Kind.MISSING, entry["file_name"], row.place)
            continue
        lesions = [each for each in annotations if each[1] != "normal"]
        label = scan_label(each[1] for each in lesions)
        hint = source.labels.hinted(Path(source.name(image)))
        if lesions and all(each[1] == UNDIAGNOSED for each in lesions):
            label = hint or label
        if not annotations:
            # In a folder of lesions it is unfinished, and is left out for want of a mask.
            label = hint or "normal"
            if label == "normal":
                source.note(Kind.UNANNOTATED, image)
        case = Case(image, label, [partial(_draw, entry, *each) for each in lesions])
        case.patient, case.details = whole_number(row["patient"]), details_of(row, source)
        case.patient_is_secret = any(map(identifies, chosen.get("patient", [])))
        yield case
    for place, _, _ in (each for strays in drawn.values() for each in strays):
        source.note(Kind.NO_IMAGE, place)


def _as_table(path: Path, images: list[Entry]) -> Table:
    """Return the images' names and the fields that COCO does not define, such as the patient."""
    table = Table(path, {}, [])
    for entry in images:
        own = {key: value for key, value in entry.items() if key not in _STANDARD_FIELDS}
        table.headings |= {column_name(key): key for key in own}
        cells = {column_name(key): str(value) for key, value in own.items() if value is not None}
        table.rows.append(Row(f"{path.name}, image {entry['id']}", cells))
    return table


def _draw(entry: Entry, place: str, label: str, annotation: Entry, shape: Shape) -> list[Outline]:
    check_size((entry.get("height") or 0, entry.get("width") or 0), shape)
    try:
        if segmentation := _segmentation(annotation):
            return [Outline(place, decode_mask(segmentation, shape), label=label, whole=True)]
        return [Outline(place, box=_box(annotation), label=label)]
    except Exception as error:  # pycocotools raises the base class
        raise MmbusError(f"Cannot read {place}: {error}") from error


def _segmentation(annotation: Entry) -> Any:
    """Return its run lengths, or its polygons without those that have no area, such as ``[]``."""
    segmentation = annotation.get("segmentation")
    if not isinstance(segmentation, list):
        return segmentation
    is_flat = segmentation and not isinstance(segmentation[0], list)
    return [points for points in ([segmentation] if is_flat else segmentation) if len(points) >= 6]


def _box(annotation: Entry) -> list[float]:
    """Return the box that encloses its own, which CVAT may have turned about its centre."""
    x, y, width, height = map(float, annotation["bbox"])
    attributes = annotation.get("attributes")
    turned = attributes if isinstance(attributes, dict) and "rotation" in attributes else annotation
    angle = math.radians(float(turned.get("rotation") or 0))
    cos, sin = abs(math.cos(angle)), abs(math.sin(angle))
    wider = round((width * cos + height * sin - width) / 2, 6)
    taller = round((width * sin + height * cos - height) / 2, 6)
    return [x - wider, y - taller, x + width + wider, y + height + taller]
