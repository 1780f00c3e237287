"""A data set's parts as COCO JSON, for other tools."""

import json
import warnings
from typing import Any

import numpy as np
from pycocotools import mask as rle

from mmbus.io.images import MAX_PIXELS
from mmbus.prepare.dataset import CLASSES, PARTS, Dataset


def encode_mask(mask: np.ndarray) -> dict[str, Any]:
    """Return a mask as COCO's run lengths."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        encoded = rle.encode(np.asfortranarray(mask, np.uint8))
    return {"size": encoded["size"], "counts": encoded["counts"].decode()}


def decode_mask(segmentation: Any, shape: tuple[int, int]) -> np.ndarray:
    """Return COCO's polygons or run lengths as a mask."""
    if isinstance(segmentation, list):
        polygons = [points for points in segmentation if len(points) >= 6]
        if not polygons:
            return np.zeros(shape, bool)
        segmentation = rle.merge(rle.frPyObjects(polygons, *shape))
    elif np.prod(segmentation["size"]) > MAX_PIXELS:
        raise ValueError(f"its mask has more than {MAX_PIXELS:,} pixels")
    elif isinstance(segmentation["counts"], list):
        segmentation = rle.frPyObjects(segmentation, *segmentation["size"])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        return rle.decode(segmentation).astype(bool, order="C")


def write_coco(dataset: Dataset, lesions: list[dict[str, Any]]) -> None:
    """Write ``coco/fold<k>_<part>.json``. An image has the same number in every file."""
    numbers = {record.id: number for number, record in enumerate(dataset.records, 1)}
    annotations = [
        {
            "id": number,
            "image_id": numbers[lesion["id"]],
            "category_id": CLASSES.index(lesion["label"]) + 1,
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
    for fold in dataset.folds:
        for part in ["test"] if dataset.test_only else PARTS:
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
