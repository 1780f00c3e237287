"""Pascal VOC: an XML file of boxes per scan, masks in ``SegmentationClass``, or both."""

from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np

from mmbus.data.polygons import fill_polygon
from mmbus.errors import MmbusError
from mmbus.io.label_maps import read_label_map
from mmbus.io.masks import IGNORE
from mmbus.io.scans import stem
from mmbus.prepare.annotations import Annotation, ScanFinder, annotated_cases, check_size
from mmbus.prepare.cases import AS_DRAWN, Case, Outline, Shape
from mmbus.prepare.named_masks import LabelMap, reading_mask
from mmbus.prepare.source import Source

_OBJECTS, _CLASSES = "SegmentationObject", "SegmentationClass"
_RIMS = (IGNORE, 0xE0E0C0)  # as an index, and as VOC's colour for it


def read(source: Source) -> list[Case] | None:
    files = [path for path in source.lists({".xml"}) if b"<annotation>" in _tags(path)]
    masks = [path for path in source.pictures if path.parent.name in (_OBJECTS, _CLASSES)]
    cases = _from_xml(source, files, masks) if files else _from_label_maps(source, masks)
    if cases is not None:
        source.used.update(masks, (path for path in source.files if "ImageSets" in path.parts))
        source.used.update(path for path in source.files if path.name == "labelmap.txt")
    return cases


def _tags(path: Path) -> bytes:
    """LabelImg gives the root an attribute. CVAT's own format has ``<annotations>``."""
    return path.read_bytes().replace(b"<annotation ", b"<annotation>")


def _from_xml(source: Source, files: list[Path], masks: list[Path]) -> list[Case]:
    by_name = {(path.parent, stem(path)): path for path in masks}
    finder, annotated = ScanFinder(source), {}
    for path in files:
        place = source.name_from_top(path)
        options = ((path.parents[1] / folder, path.stem) for folder in (_OBJECTS, _CLASSES))
        mask = next(filter(None, map(by_name.get, options)), None)
        try:
            root = ElementTree.parse(path).getroot()
            stated = _number(root, "size/height", "0"), _number(root, "size/width", "0")
            size = round(stated[0]), round(stated[1])
            objects = [_object(source, each, place, size, mask) for each in root.findall("object")]
        except (ElementTree.ParseError, ValueError) as error:
            raise MmbusError(f"{place} is not valid as Pascal VOC: {error}") from error
        if image := finder.find(path, root.findtext("filename", "").strip()):
            annotated[image] = objects
    return annotated_cases(source, annotated)


def _object(
    source: Source, element: ElementTree.Element, place: str, stated: Shape, mask: Path | None
) -> Annotation:
    label = source.labels.of_class(element.findtext("name", "").strip(), place)
    x1, y1, x2, y2 = (_number(element, f"bndbox/{end}") for end in ("xmin", "ymin", "xmax", "ymax"))
    # VOC counts pixels from 1, and both ends are inside.
    box = Outline(place, box=[x1 - 1, y1 - 1, x2, y2], label=label)
    values = [float(each.text or "") for each in element.iterfind("polygon//*") if not len(each)]
    return Annotation(label, partial(_draw, box, np.reshape(values, (-1, 2)), mask, stated))


def _number(element: ElementTree.Element, name: str, default: str = "") -> float:
    text = element.findtext(name, "").strip() or default
    if not text or not np.isfinite(float(text)):
        raise ValueError(f"{name} is missing")
    return float(text)


def _draw(
    box: Outline, polygon: np.ndarray, path: Path | None, stated: Shape, shape: Shape
) -> list[Outline]:
    check_size(stated, shape)
    if len(polygon) >= 3:
        return [Outline(box.name, fill_polygon(polygon, shape), label=box.label, whole=True)]
    if not path:
        return [box]
    with reading_mask(path):
        values = read_label_map(path, shape)
    mask = _object_in(values, box.box or [])
    return [Outline(path.name, mask, label=box.label, whole=True) if mask.any() else box]


def _object_in(values: np.ndarray, box: list[float]) -> np.ndarray:
    """Return the object that fills most of a box, without neighbours that only reach into it."""
    x1, y1, x2, y2 = np.clip(np.round(box), 0, None).astype(int)
    in_box = np.zeros(values.shape, bool)
    in_box[y1:y2, x1:x2] = True
    drawn = values[in_box & (values != 0)]
    if not drawn.size:
        return np.zeros(values.shape, bool)
    inner = drawn[~np.isin(drawn, _RIMS)]
    found, counts = np.unique(inner if inner.size else drawn, return_counts=True)
    mask = values == found[counts.argmax()]
    count, pieces = cv2.connectedComponents(mask.astype(np.uint8))
    own = [number for number in range(1, count) if in_box[pieces == number].mean() > 0.75]
    return np.isin(pieces, own) if own else mask & in_box


def _from_label_maps(source: Source, masks: list[Path]) -> list[Case] | None:
    """Read masks alone, with their classes in ``labelmap.txt`` as CVAT exports them."""
    cases = []
    finder = ScanFinder(source)
    for folder in sorted({path.parent for path in masks if path.parent.name == _CLASSES}):
        if not (legend := folder.with_name("labelmap.txt")).is_file():
            continue
        classes = _legend(source, legend)
        for mask in (path for path in masks if path.parent == folder):
            if image := finder.find(mask, ""):
                cases.append(Case(image, AS_DRAWN, [LabelMap(mask, image, classes)]))
    source.used.update(case.image for case in cases)
    return cases or None


def _legend(source: Source, path: Path) -> dict[int, str]:
    """Return the label of each index and colour, from lines such as ``benign:0,255,0::``."""
    classes = dict.fromkeys(_RIMS, "normal")
    try:
        lines = path.read_text("utf-8-sig").splitlines()
        rows = [line.split(":") for line in lines if line.strip() and not line.startswith("#")]
        for index, (name, colour, *_) in enumerate(rows):
            red, green, blue = map(int, colour.split(","))
            label = source.labels.of_class(name, path.name)
            classes |= {index: label, red << 16 | green << 8 | blue: label}
    except ValueError as error:
        raise MmbusError(f"{path.name} does not list classes as name:r,g,b ({error}).") from error
    return classes
