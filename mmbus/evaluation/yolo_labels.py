"""The text labels that YOLO predicts. It writes no file for a scan in which it found nothing."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from mmbus.data.dataset import CLASSES, Record
from mmbus.data.labels import UNDIAGNOSED
from mmbus.data.lesion_masks import LesionMask, union
from mmbus.data.lesions import Lesion
from mmbus.data.polygons import fill_polygon
from mmbus.errors import MmbusError
from mmbus.evaluation.label_maps import own_threshold
from mmbus.evaluation.names import Names
from mmbus.findings.boxes import merge
from mmbus.findings.predictions import Prediction
from mmbus.io.yolo import YoloObject, class_names, read_objects
from mmbus.prepare.labels import Labels

MIN_SCORE = 0.25  # from which YOLO itself reports an object, by default
_HOW_TO_NAME = (
    "Put classes.txt in the folder, with a line for each class from 0 up: benign, malignant, "
    "lesion for one without a diagnosis, or normal"
)


def holds_labels(folder: Path, names: Names) -> bool:
    """Whether text files are named for scans, or it has the empty folder of a run without any."""
    labels = _labels_folder(folder)
    if labels.resolve().name == "labels" and not any(labels.iterdir()):
        return True
    return any(names.find(_scan_name(folder, path)) for path in _label_files(folder))


def read_labels(
    folder: Path, names: Names, notes: list[str]
) -> list[tuple[str, Record | None, Prediction]]:
    """Return each file's name, scan and prediction. Add to ``notes`` what had to be assumed."""
    files = {p: read_objects(p, p.relative_to(folder).as_posix()) for p in _label_files(folder)}
    objects = [each for found in files.values() for each in found]
    classes = _classes(folder, objects, notes)
    has_masks = bool(objects) and not any(each.is_box for each in objects)
    if any(each.confidence is None for each in objects):
        notes.append(
            "YOLO's labels have no confidences, so each counts as a finding and AP is too low. "
            "Predict with save_conf=True."
        )
    entries = []
    for path, found in files.items():
        record = names.find(_scan_name(folder, path))
        prediction = _prediction(record, found, classes, has_masks) if record else Prediction()
        entries.append((path.relative_to(folder).as_posix(), record, prediction))
    return entries


def _labels_folder(folder: Path) -> Path:
    return folder / "labels" if (folder / "labels").is_dir() else folder


def _label_files(folder: Path) -> list[Path]:
    files = sorted(_labels_folder(folder).rglob("[!.]*.txt"))
    return [path for path in files if path.name != "classes.txt"]


def _scan_name(folder: Path, path: Path) -> Path:
    return path.relative_to(_labels_folder(folder)).with_suffix(".png")


def _classes(folder: Path, objects: list[YoloObject], notes: list[str]) -> dict[int, str | None]:
    """Without a file of names, the numbers are those of ``mmbus convert``."""
    class_name = class_names(_labels_folder(folder), folder)
    if not class_name and objects and all(each.number == 0 for each in objects):
        notes.append(f"All of YOLO's labels have class 0, so it is no diagnosis. {_HOW_TO_NAME}.")
        return {0: UNDIAGNOSED}
    class_name = class_name or dict(enumerate(CLASSES))
    labels, is_alone = Labels({}), len(class_name) == 1
    classes = {
        number: labels.predicted_class(name, is_alone) for number, name in class_name.items()
    }
    for each in objects:
        if not classes.get(each.number):
            name = class_name.get(each.number, each.number)
            raise MmbusError(f"{each.place} has the unknown class {name}. {_HOW_TO_NAME}.")
    return classes


def _prediction(
    record: Record, found: list[YoloObject], classes: dict[int, str | None], has_masks: bool
) -> Prediction:
    """Benign and malignant boxes on one spot become one lesion, as those of any detector do."""
    shape = record.height, record.width
    boxes = [_lesion(each, classes[each.number] or UNDIAGNOSED, shape) for each in found]
    boxes = [box for box in boxes if box.label != "normal" and box.score > 0]
    places = merge([box for box in boxes if box.label != UNDIAGNOSED], None)
    places += [box for box in boxes if box.label == UNDIAGNOSED]
    findings = [place for place in places if place.score >= MIN_SCORE]
    masks = [finding.mask for finding in findings if finding.mask]
    return Prediction(
        lesions=findings,
        threshold=own_threshold(classes.values()),
        mask_reader=partial(union, masks, shape) if has_masks else None,
        candidates=[replace(box, mask=None) for box in boxes],
        lesion_score=max((place.score for place in places), default=0.0),
        min_score=MIN_SCORE,
    )


def _lesion(found: YoloObject, label: str, shape: tuple[int, int]) -> Lesion:
    score = 1.0 if found.confidence is None else found.confidence
    points = found.in_pixels(shape)
    if found.is_box:
        return Lesion(np.clip(points, 0, shape[::-1]).ravel().tolist(), score, label)
    mask = LesionMask.cropped(fill_polygon(points, shape))
    return Lesion([*map(float, mask.box)], score, label, mask=mask)
