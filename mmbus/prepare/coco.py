"""A data set's parts as COCO JSON, for other tools."""

import json
from itertools import product
from typing import Any

from mmbus.data.dataset import BOX, CLASSES, PARTS, Dataset, Record
from mmbus.data.labels import UNDIAGNOSED


def write_coco(dataset: Dataset, lesions: list[dict[str, Any]]) -> None:
    """Write ``coco/fold<k>_<part>.json``. An image has the same number in every file."""
    numbers = {record.id: number for number, record in enumerate(dataset.records, 1)}
    has_undiagnosed = any(lesion["label"] == UNDIAGNOSED for lesion in lesions)
    classes = (*CLASSES, UNDIAGNOSED) if has_undiagnosed else CLASSES
    categories = {name: number for number, name in enumerate(classes, 1)}
    annotations = [
        _annotation(lesion, number, numbers[lesion["id"]], categories[lesion["label"]])
        for number, lesion in enumerate(lesions, 1)
    ]
    (dataset.root / "coco").mkdir()
    parts = ["test"] if dataset.test_only else PARTS
    for fold, part in product(dataset.folds, parts):
        images = [_image(each, numbers[each.id], dataset) for each in dataset.part(fold, part)]
        members = {image["id"] for image in images}
        content = {
            "info": {"format": dataset.info["format"]},
            "categories": [{"id": number, "name": name} for name, number in categories.items()],
            "images": images,
            "annotations": [entry for entry in annotations if entry["image_id"] in members],
        }
        (dataset.root / "coco" / f"fold{fold}_{part}.json").write_text(json.dumps(content))


def _image(record: Record, number: int, dataset: Dataset) -> dict[str, Any]:
    return {
        "id": number,
        "file_name": record.image.relative_to(dataset.root).as_posix(),
        "width": record.width,
        "height": record.height,
    }


def _annotation(lesion: dict[str, Any], number: int, image: int, category: int) -> dict[str, Any]:
    x1, y1, x2, y2 = (lesion[side] for side in BOX)
    return {
        "id": number,
        "image_id": image,
        "category_id": category,
        "bbox": [x1, y1, x2 - x1, y2 - y1],
        "area": lesion["area"],
        "segmentation": lesion["segmentation"],
        "iscrowd": 0,
    }
