"""What a model says of a scan, and ``predictions.json``."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from mmbus.io.files import write_json
from mmbus.io.images import write_png
from mmbus.prepare.dataset import Record


@dataclass(frozen=True)
class Lesion:
    """A detection. ``box`` is x1, y1, x2, y2 in pixels of the original scan."""

    box: list[float]
    score: float
    label: str
    p_malignant: float | None = None


@dataclass(frozen=True)
class Prediction:
    """A model's answer for one scan. What a model can't give is ``None``.

    ``mask`` is bool, at the scan's original size. When it is empty no lesion was found, and
    ``p_malignant`` is ``None``: that is not the same as benign. A model that diagnoses has a
    ``threshold``, chosen on validation, from which on it calls a scan malignant.
    A stored mask is read on demand by ``mask_reader``.
    """

    lesions: list[Lesion] | None = None
    mask: np.ndarray | None = field(default=None, repr=False)
    p_malignant: float | None = None
    threshold: float | None = None
    mask_reader: Callable[[], np.ndarray] | None = field(default=None, repr=False)

    @property
    def diagnoses(self) -> bool:
        return self.threshold is not None

    @property
    def has_mask(self) -> bool:
        return self.mask is not None or self.mask_reader is not None

    def read_mask(self) -> np.ndarray | None:
        return self.mask_reader() if self.mask_reader else self.mask


def write_predictions(
    folder: Path, records: Sequence[Record], predictions: Sequence[Prediction]
) -> None:
    """Write ``predictions.json``, and the masks beside it."""
    images: list[dict[str, Any]] = []
    for record, prediction in zip(records, predictions, strict=True):
        mask = None
        if prediction.mask is not None:
            mask = f"masks/{record.id}.png"
            write_png(folder / mask, prediction.mask)
        lesions = prediction.lesions
        images.append(
            {
                "id": record.id,
                "source": record.source,
                "frame": None,
                "width": record.width,
                "height": record.height,
                "mask": mask,
                "p_malignant": prediction.p_malignant,
                "threshold": prediction.threshold,
                "lesions": None if lesions is None else [vars(lesion) for lesion in lesions],
            }
        )
    write_json(folder / "predictions.json", {"images": images})
