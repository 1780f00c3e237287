"""A scan's reference beside a model's prediction."""

import numpy as np

from mmbus.data.dataset import Record
from mmbus.findings.predictions import Prediction
from mmbus.io.images import read_scan
from mmbus.report.drawing import panel, verdict

WIDTH = 480


def draw_comparison(record: Record, prediction: Prediction) -> np.ndarray:
    """Return an RGB picture: the reference on the left, and the prediction on the right."""
    reference, predicted = draw_reference(record), draw_prediction(record, prediction)
    return np.hstack([reference, np.zeros_like(reference[:, :6]), predicted])


def draw_reference(record: Record) -> np.ndarray:
    drawn = Prediction(record.lesions, record.mask() if record.masks else None)
    return panel(
        read_scan(record.image), f"Reference: {record.label}", drawn, WIDTH, captions=False
    )


def draw_prediction(record: Record, prediction: Prediction) -> np.ndarray:
    return panel(read_scan(record.image), f"Model: {verdict(prediction)}", prediction, WIDTH)
