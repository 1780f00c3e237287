"""COCO JSON with polygons, run lengths or only boxes, as CVAT and Label Studio export it."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from mmbus.data.dataset import CLASSES
from mmbus.data.rle import decode_mask
from mmbus.errors import MmbusError
from mmbus.io.files import read_json
from mmbus.prepare.audit import Fault, Kind
from mmbus.prepare.cases import Case, Outline, Shape
from mmbus.prepare.source import Source

Entry = dict[str, Any]


def read(source: Source) -> list[Case] | None:
    files = [path for path in source.lists({".json"}) if b'"annotations"' in path.read_bytes()]
    cases: list[Case] = []
    for path in files:
        try:
            cases += _cases(source, path, read_json(path))
        except (KeyError, TypeError, AttributeError) as error:
            fault = f"{error} is missing" if isinstance(error, KeyError) else error
            raise MmbusError(f"{path.name} is not valid as COCO JSON: {fault}") from error
    return cases if files else None


def _cases(source: Source, path: Path, content: Entry) -> Iterator[Case]:
    categories = {str(category["id"]): str(category["name"]) for category in content["categories"]}
    drawn = defaultdict(list)
    for annotation in content["annotations"]:
        place = f"{path.name}, annotation {annotation.get('id', '')}"
        label = source.label(categories[str(annotation["category_id"])], place)
        drawn[str(annotation["image_id"])].append((place, label, annotation))
    for entry in content["images"]:
        name, place = entry["file_name"], f"{path.name}, image {entry['id']}"
        annotations = drawn.pop(str(entry["id"]), [])
        if not (image := source.find(name, place, path.parent)):
            source.note(Kind.MISSING, name, place)
            continue
        if not annotations:
            source.note(Kind.UNANNOTATED, image)
        lesions = [each for each in annotations if each[1] in CLASSES]
        label = max((each[1] for each in lesions), key=CLASSES.index, default="normal")
        patient = str(entry.get("patient") or entry.get("patient_id") or "")
        yield Case(image, label, [partial(_draw, entry, *each) for each in lesions], patient)
    for place, _, _ in (each for strays in drawn.values() for each in strays):
        source.note(Kind.NO_IMAGE, place)


def _draw(entry: Entry, place: str, label: str, annotation: Entry, shape: Shape) -> list[Outline]:
    stated = entry.get("height") or shape[0], entry.get("width") or shape[1]
    if stated != shape:
        sizes = f"{shape[1]}×{shape[0]}, but annotated as {stated[1]}×{stated[0]}"
        raise Fault(Kind.SIZE, sizes)
    try:
        if segmentation := annotation.get("segmentation"):
            return [Outline(place, decode_mask(segmentation, shape), label=label, whole=True)]
        x, y, width, height = map(float, annotation["bbox"])
    except Exception as error:  # pycocotools raises the base class
        raise MmbusError(f"Cannot read {place}: {error}") from error
    return [Outline(place, box=[x, y, x + width, y + height], label=label)]
