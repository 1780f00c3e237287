"""Read any tool's predictions: mmbus's JSON, COCO results, masks or YOLO's labels."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from pycocotools import mask as rle

from mmbus.data.crops import shown_files
from mmbus.data.dataset import CLASSES, Dataset, Record
from mmbus.data.lesion_masks import LesionMask
from mmbus.data.lesions import Lesion
from mmbus.data.training_scans import TrainingScans
from mmbus.errors import MmbusError
from mmbus.evaluation.coco_ids import by_scan
from mmbus.evaluation.mask_folders import read_masks
from mmbus.evaluation.names import Names, refuse
from mmbus.evaluation.yolo_labels import holds_labels, read_labels
from mmbus.findings.predictions import MIN_SCORE, Prediction
from mmbus.findings.serialiser import read_entry, read_lesion
from mmbus.io.files import read_json
from mmbus.io.threads import ahead


@dataclass(frozen=True)
class Predictions:
    """``sparse`` says that the format leaves out the scans in which nothing was found.

    ``trained_on`` holds the pixel hashes of the model's training scans and of their copies
    among the predicted scans, if the predictions say what it trained on. ``other_pixels`` holds
    the ids of the scans whose prediction was made on another picture than the data set's.
    ``notes`` say what had to be assumed to read them.
    """

    by_id: dict[str, Prediction]
    sparse: bool = False
    trained_on: frozenset[str] = frozenset()
    other_pixels: frozenset[str] = frozenset()
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Entry:
    """One scan's prediction, with the (H, W) of everything in it that has a size.

    ``hash`` is that of the pixels that were predicted on, if the predictions give it.
    """

    name: str
    record: Record | None
    prediction: Prediction
    shapes: list[tuple[int, ...]]
    hash: str | None = None


def read_predictions(path: Path, dataset: Dataset, image_ids: str | None = None) -> Predictions:
    """Name every prediction that is of no scan, repeated or wrongly sized, or return them all."""
    names = Names(dataset.records)
    if (path / "predictions.json").is_file():
        path = path / "predictions.json"
    content = None if path.is_dir() else read_json(path)
    description = _description(path, content)
    is_yolo = content is None and holds_labels(path, names)
    notes: list[str] = []
    try:
        if is_yolo:
            entries = [_from_file(*each) for each in read_labels(path, names, notes)]
        elif content is None:
            entries = list(_masks(path, names, description, notes))
        elif isinstance(content, list):
            entries = list(_coco(content, dataset, image_ids))
        else:
            entries = list(
                ahead(_image, ((each, path.parent, names) for each in content["images"]))
            )
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        fault = f"the field {error} is missing" if isinstance(error, KeyError) else error
        raise MmbusError(f"{path} is not valid as predictions: {fault}") from error

    by_id = _by_scan_id(entries)
    images = {each.hash: shown_files(each)[0] for each in dataset.records if each.id in by_id}
    training_scans = TrainingScans.read(description).with_shipped_fingerprints()
    return Predictions(
        by_id,
        sparse=is_yolo or isinstance(content, list),
        notes=tuple(notes),
        trained_on=training_scans.hashes_with_copies(images),
        other_pixels=frozenset(
            entry.record.id
            for entry in entries
            if entry.record and entry.hash not in (None, entry.record.hash)
        ),
    )


def _by_scan_id(entries: list[_Entry]) -> dict[str, Prediction]:
    """Match each entry to its scan, or else name all that are unknown, repeated or resized."""
    by_id, unknown, repeated, resized = {}, [], [], []
    for entry in entries:
        if not (record := entry.record):
            unknown.append(entry.name)
            continue
        if record.id in by_id:
            repeated.append(entry.name)
        for height, width in set(entry.shapes) - {(record.height, record.width)}:
            resized.append(f"{entry.name} ({width}×{height} for {record.width}×{record.height})")
        by_id[record.id] = entry.prediction
    refuse(
        {
            "Predictions that match no single scan of the data set": unknown,
            "Scans that are predicted twice": repeated,
            "Predictions that are not of their scan's size": resized,
        }
    )
    return by_id


def _description(path: Path, content: Any) -> dict[str, Any]:
    """The ``masks`` folder that mmbus writes is described by the predictions file beside it."""
    folder = path.resolve()
    beside = folder.parent / "predictions.json"
    if content is None and folder.name == "masks" and beside.is_file():
        content = read_json(beside)
    return content if isinstance(content, dict) else {}


def _from_file(
    name: str, record: Record | None, prediction: Prediction, digest: str | None = None
) -> _Entry:
    mask = prediction.read_mask()
    if mask is None:
        return _Entry(name, record, prediction, [], digest)
    return _Entry(name, record, replace(prediction, mask_reader=_held(mask)), [mask.shape], digest)


def _masks(
    folder: Path, names: Names, description: dict[str, Any], notes: list[str]
) -> Iterator[_Entry]:
    hashes = {image.get("mask"): image.get("hash") for image in description.get("images", [])}
    for name, record, prediction in read_masks(folder, names, bool(description), notes):
        yield _from_file(name, record, prediction, hashes.get(f"masks/{name}"))


def _held(mask: np.ndarray) -> Callable[[], np.ndarray]:
    """Keep a mask cropped, which takes little memory and spares reading its file again."""
    return partial(LesionMask.cropped(mask).in_scan, mask.shape)


def _image(image: dict[str, Any], folder: Path, names: Names) -> _Entry:
    scan, prediction = read_entry(image, folder)
    name = image.get("id") or image["source"]
    record = names.by_id.get(name) or names.find(scan.source or name)
    if prediction.lesion_score is None and prediction.lesions is not None:
        boxes = prediction.lesions or prediction.candidates or []
        prediction = replace(prediction, lesion_score=_highest_score(boxes))
    shapes: list[tuple[int, ...]] = []
    if scan.width:
        shapes.append((image["height"], scan.width))
    if (mask := prediction.read_mask()) is not None:
        shapes.append(mask.shape)
        prediction = replace(prediction, mask_reader=_held(mask))
    return _Entry(name, record, prediction, shapes, scan.hash)


def _coco(
    results: list[dict[str, Any]], dataset: Dataset, image_ids: str | None
) -> Iterator[_Entry]:
    """Categories have the numbers of the data set's own COCO files."""
    labels = dict(enumerate(CLASSES, 1))
    has_masks = any("segmentation" in result for result in results)
    for name, record, found in by_scan(results, dataset.records, image_ids):
        lesions = []
        for result in found:
            x, y, width, height = result["bbox"]
            label = labels.get(result["category_id"], f"category_id {result['category_id']}")
            box = [x, y, x + width, y + height]
            lesions.append(
                read_lesion({"box": box, "score": result["score"], "label": label}, name)
            )
        shapes = [tuple(result["segmentation"]["size"]) for result in found if has_masks]
        reader = partial(_decode, found) if has_masks else None
        prediction = Prediction(lesions, mask_reader=reader, lesion_score=_highest_score(lesions))
        yield _Entry(name, record, prediction, shapes)


def _highest_score(boxes: list[Lesion]) -> float:
    return max((box.score for box in boxes), default=0.0)


def _decode(results: list[dict[str, Any]]) -> np.ndarray:
    """Join the masks of the confident results."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        masks = rle.decode([result["segmentation"] for result in results])
    return masks[..., [result["score"] >= MIN_SCORE for result in results]].any(2)
