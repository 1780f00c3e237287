"""A data set's parts as COCO JSON, for other tools."""

import json
import warnings
from typing import Any

import numpy as np
from pycocotools import mask as rle

from mmbus.prepare.dataset import CLASSES, PARTS, Dataset


def encode_mask(mask: np.ndarray) -> dict[str, Any]:
    """Return a mask as COCO's run lengths."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        encoded = rle.encode(np.asfortranarray(mask, np.uint8))
    return {"size": encoded["size"], "counts": encoded["counts"].decode()}


def write_coco(dataset: Dataset, lesions: list[dict[str, Any]]) -> None:
    """Write ``coco/fold<k>_<part>.json``. An image has the same number in every file."""
    records = {record.id: record for record in dataset.records}
    numbers = {name: number for number, name in enumerate(records, 1)}
    annotations = [
        {
            "id": number,
            "image_id": numbers[lesion["id"]],
            "category_id": CLASSES.index(records[lesion["id"]].label) + 1,
            "bbox": [
                lesion["x1"],
                lesion["y1"],
                lesion["x2"] - lesion["x1"],
                lesion["y2"] - lesion["y1"],
            ],
            "area": lesion["area"],
            "segmentation": lesion["segmentation"],
            "iscrowd": 0,
        }
        for number, lesion in enumerate(lesions, 1)
    ]
    (dataset.root / "coco").mkdir()
    for fold in range(dataset.info["folds"]):
        for part in PARTS:
            images = [
                {
                    "id": numbers[record.id],
                    "file_name": record.image.relative_to(dataset.root).as_posix(),
                    "width": record.width,
                    "height": record.height,
                }
                for record in dataset.part(fold, part)
            ]
            members = {image["id"] for image in images}
            content = {
                "info": {"format": dataset.info["format"]},
                "categories": [{"id": i, "name": name} for i, name in enumerate(CLASSES, 1)],
                "images": images,
                "annotations": [entry for entry in annotations if entry["image_id"] in members],
            }
            (dataset.root / "coco" / f"fold{fold}_{part}.json").write_text(json.dumps(content))
