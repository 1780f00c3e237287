"""A scan's reference beside a model's prediction."""

from collections.abc import Sequence

import cv2
import numpy as np

from mmbus.evaluation.detection import MIN_SCORE
from mmbus.evaluation.predictions import Lesion, Prediction
from mmbus.evaluation.scorer import diagnosis, probability
from mmbus.io.images import read_scan, to_rgb
from mmbus.prepare.dataset import Record

WIDTH = 480
COLOURS = {"benign": (70, 215, 110), "malignant": (255, 85, 85), None: (255, 205, 60)}
_WHITE = (235, 235, 235)


def draw_comparison(record: Record, prediction: Prediction) -> np.ndarray:
    """Return an RGB picture: the reference on the left, and the prediction on the right."""
    reference, predicted = draw_reference(record), draw_prediction(record, prediction)
    return np.hstack([reference, np.zeros_like(reference[:, :6]), predicted])


def draw_reference(record: Record) -> np.ndarray:
    return _panel(record, f"Reference: {record.label}", record.mask(), record.label, [])


def draw_prediction(record: Record, prediction: Prediction) -> np.ndarray:
    lesions = [lesion for lesion in prediction.lesions or [] if lesion.score >= MIN_SCORE]
    mask, p = prediction.read_mask(), probability(prediction)
    label, verdict = None, ""
    if p is not None:
        label = str(diagnosis([record], [prediction]).called[0])
        verdict = f": {label}, p(malignant) {p:.2f}"
    elif not lesions and (mask is None or not mask.any()):
        verdict = ": no lesion found"
    return _panel(record, f"Model{verdict}", mask, label, lesions)


def _panel(
    record: Record,
    title: str,
    mask: np.ndarray | None,
    label: str | None,
    lesions: Sequence[Lesion],
) -> np.ndarray:
    scan = to_rgb(read_scan(record.image))
    scale = WIDTH / scan.shape[1]
    size = WIDTH, max(1, round(scan.shape[0] * scale))
    picture = cv2.resize(scan, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    if mask is not None:
        filled = (cv2.resize(mask.astype(np.float32), size) > 0.5).astype(np.uint8)
        outlines, _ = cv2.findContours(filled, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        cv2.drawContours(picture, outlines, -1, COLOURS.get(label, COLOURS[None]), 2, cv2.LINE_AA)
    boxes = [(lesion, [round(side * scale) for side in lesion.box]) for lesion in reversed(lesions)]
    for lesion, box in boxes:
        cv2.rectangle(picture, box[:2], box[2:], COLOURS.get(lesion.label, COLOURS[None]), 2)
    for lesion, (x1, y1, _, y2) in boxes:
        colour = COLOURS.get(lesion.label, COLOURS[None])
        # Benign above and malignant below, so that two boxes on one lesion both stay legible.
        y = max(y1 - 6, 16) if lesion.label == "benign" else min(y2 + 18, size[1] - 6)
        _write(picture, f"{lesion.label} {lesion.score:.2f}", min(x1, WIDTH - 130), y, colour)
    header = np.zeros((28, WIDTH, 3), np.uint8)
    _write(header, title, 6, 19, _WHITE)
    return np.vstack([header, picture])


def _write(picture: np.ndarray, text: str, x: int, y: int, colour: tuple[int, ...]) -> None:
    (width, height), below = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.55, 1)
    cv2.rectangle(picture, (x - 2, y - height - 1), (x + width + 2, y + below), (0, 0, 0), -1)
    cv2.putText(picture, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, 0.55, colour, 1, cv2.LINE_AA)
