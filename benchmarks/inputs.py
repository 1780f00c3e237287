"""Made-up scans and predictions for the timings. Nothing here imports torch."""

from pathlib import Path

import cv2
import numpy as np

from mmbus.data.dataset import CLASSES, Dataset, Record
from mmbus.data.phantoms import phantom
from mmbus.io.files import write_json
from mmbus.io.images import write_png

BUSI_SIZE = (600, 500)
BOXES_PER_SCAN = 15
MODELS = 5


def write_scans(folder: Path, count: int, labels: tuple[str, ...] = CLASSES) -> None:
    """Write phantoms of BUSI's usual size, in its layout. They take the ``labels`` in turn."""
    rng = np.random.default_rng(0)
    for number in range(count):
        label = labels[number % len(labels)]
        scan, mask = (cv2.resize(x.astype(np.uint8), BUSI_SIZE) for x in phantom(label, rng))
        write_png(folder / f"{label}/{number}.png", scan)
        write_png(folder / f"{label}/{number}_mask.png", mask)


def write_predictions(data: Path, folder: Path) -> None:
    """Write ``0.json`` and so on: models with their own boxes and probabilities, and one mask."""
    rng = np.random.default_rng(0)
    records = Dataset(data).records
    for record in records:
        moved = np.roll(record.mask(), rng.integers(-10, 10, 2), axis=(0, 1))
        write_png(folder / f"masks/{record.id}.png", moved)
    for model in range(MODELS):
        write_json(folder / f"{model}.json", {"images": [_entry(each, rng) for each in records]})


def _entry(record: Record, rng: np.random.Generator) -> dict[str, object]:
    """A third of the boxes lie around the first lesion, and the others anywhere."""
    corners = rng.uniform(0, 0.7, (BOXES_PER_SCAN, 2)) * (record.width, record.height)
    boxes = np.hstack([corners, corners + rng.uniform(20, 90, corners.shape)])
    if record.lesions:
        near, lesion = BOXES_PER_SCAN // 3, record.boxes[0]
        sides = np.tile(lesion[2:] - lesion[:2], 2)
        boxes[:near] = lesion + sides * rng.uniform(-0.2, 0.2, (near, 4))
    scores = np.sort(rng.random(BOXES_PER_SCAN) ** 4)[::-1]
    lesions = [
        {"box": box, "score": score, "label": CLASSES[rng.integers(2)]}
        for box, score in zip(boxes.tolist(), scores.tolist(), strict=True)
    ]
    p_malignant = rng.beta(4, 2) if record.label == "malignant" else rng.beta(2, 4)
    mask = f"masks/{record.id}.png"
    return {"id": record.id, "mask": mask, "lesions": lesions, "p_malignant": p_malignant}
