"""A data set's parts as COCO JSON, for other tools."""

import json
from typing import Any

from mmbus.data.dataset import CLASSES, PARTS, Dataset
from mmbus.data.labels import UNDIAGNOSED


def write_coco(dataset: Dataset, lesions: list[dict[str, Any]]) -> None:
    """Write ``coco/fold<k>_<part>.json``. An image has the same number in every file."""
    numbers = {record.id: number for number, record in enumerate(dataset.records, 1)}
    has_undiagnosed = any(lesion["label"] == UNDIAGNOSED for lesion in lesions)
    classes = (*CLASSES, UNDIAGNOSED) if has_undiagnosed else CLASSES
    annotations = [
        {
            "id": number,
            "image_id": numbers[lesion["id"]],
            "category_id": classes.index(lesion["label"]) + 1,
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
                "categories": [{"id": i, "name": name} for i, name in enumerate(classes, 1)],
                "images": images,
                "annotations": [entry for entry in annotations if entry["image_id"] in members],
            }
            (dataset.root / "coco" / f"fold{fold}_{part}.json").write_text(json.dumps(content))
