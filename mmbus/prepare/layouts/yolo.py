"""YOLO: a text file of boxes or polygons per scan, in ``labels/`` or beside it."""

import re
from functools import cache, partial
from pathlib import Path

from mmbus.data.polygons import fill_polygon
from mmbus.io.scans import stem
from mmbus.io.yolo import YoloObject, class_names, read_objects
from mmbus.prepare.annotations import Annotation, annotated_cases
from mmbus.prepare.audit import Kind
from mmbus.prepare.cases import Case, Outline, Shape
from mmbus.prepare.source import Source

_LABEL_LINE = re.compile(rb"^\W*\d+(\.0*)?([ \t]+[-+.,\de]+){4,}\s*$", re.MULTILINE)


def read(source: Source) -> list[Case] | None:
    if source.index and source.index.suffix.lower() not in (".yaml", ".yml"):
        return None
    texts = {_key(path): path for path in source.files if path.suffix.lower() == ".txt"}
    files = {image: path for image in source.pictures if (path := _label_file(image, texts))}
    if not any(_LABEL_LINE.search(path.read_bytes()) for path in files.values()):
        return None
    source.used.update(texts.values())  # the others list scans or classes
    paired = set(files.values())
    for path in texts.values():
        if path not in paired and _LABEL_LINE.search(path.read_bytes()):
            source.note(Kind.NO_IMAGE, source.name_from_top(path))

    # To YOLO a scan without a file is background. A folder without any is just not labelled.
    labelled = {image.parent for image in files}
    annotated: dict[Path, list[Annotation]] = {
        image: [] for image in source.pairing.scans if image.parent in labelled
    }
    names_in = cache(partial(class_names, top=source.folder))
    for image, path in files.items():
        objects = read_objects(path, source.name_from_top(path))
        annotated[image] = [_annotation(source, each, names_in(path.parent)) for each in objects]
    return annotated_cases(source, annotated)


def _key(path: Path) -> str:
    return path.as_posix().lower()


def _label_file(image: Path, texts: dict[str, Path]) -> Path | None:
    """The last ``images`` in a scan's path is ``labels`` in its file's."""
    beside = _key(image.with_name(f"{stem(image)}.txt"))
    return texts.get("/labels/".join(beside.rsplit("/images/", 1))) or texts.get(beside)


def _annotation(source: Source, found: YoloObject, names: dict[int, str]) -> Annotation:
    label = source.labels.of_number(found.number, names, found.place)
    return Annotation(label, partial(_draw, found, label))


def _draw(found: YoloObject, label: str, shape: Shape) -> list[Outline]:
    points = found.in_pixels(shape)
    if found.is_box:
        return [Outline(found.place, box=points.round(2).ravel().tolist(), label=label)]
    return [Outline(found.place, fill_polygon(points, shape), label=label, whole=True)]
