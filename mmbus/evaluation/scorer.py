"""All metrics that a set of predictions supports."""

import math
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
import pandas as pd

from mmbus.data.dataset import CLASSES, Record
from mmbus.data.lesions import Lesion
from mmbus.errors import MmbusError
from mmbus.evaluation.bootstrap import Figures, Task
from mmbus.evaluation.detection import Detection
from mmbus.evaluation.diagnosis import Diagnosis
from mmbus.evaluation.marking import Marking
from mmbus.evaluation.segmentation import Segmentation
from mmbus.findings.predictions import Prediction

_ROWS_AT_ONCE = 128  # of the bootstrap's weights, which bounds the memory
Kind = TypeVar("Kind")


def marking(records: Sequence[Record], predictions: Sequence[Prediction]) -> Marking:
    return Marking(
        [record.label for record in records],
        [prediction.is_marked for prediction in predictions],
        [prediction.lesion_score for prediction in predictions],
    )


def detection(records: Sequence[Record], predictions: Sequence[Prediction]) -> Detection:
    truth = [record.lesions for record in records]
    ranked = [p.candidates or p.lesions or [] for p in predictions]
    counted = [_counted(prediction) for prediction in predictions]
    return Detection(truth, ranked, [p.findings for p in predictions], counted)


def _counted(prediction: Prediction) -> list[Lesion]:
    """The detection paper counts a detector's boxes before they are merged."""
    if prediction.has_mask or not prediction.candidates:
        return prediction.findings
    return [box for box in prediction.candidates if box.score >= prediction.min_score]


def segmentation(records: Sequence[Record], predictions: Sequence[Prediction]) -> Segmentation:
    # A generator, so that only one scan's masks are in memory at a time.
    pairs = (_masks(*pair) for pair in zip(records, predictions, strict=True))
    return Segmentation(pairs, [record.pixel_mm for record in records])


def _masks(record: Record, prediction: Prediction) -> tuple[np.ndarray, np.ndarray]:
    truth, found = record.mask(), prediction.read_mask()
    return truth, np.zeros_like(truth) if found is None else found


def diagnosis(records: Sequence[Record], predictions: Sequence[Prediction]) -> Diagnosis:
    thresholds = [0.5 if each.threshold is None else each.threshold for each in predictions]
    found, missed = [p.probability for p in predictions], [p.p_if_missed for p in predictions]
    return Diagnosis([r.label for r in records], found, thresholds, missed)


class Scorer:
    """Each of ``detection``, ``segmentation`` and ``diagnosis`` is ``None`` if nothing feeds it.

    ``scored`` holds any of those tasks that were already made of these same scans.
    """

    def __init__(
        self,
        records: Sequence[Record],
        predictions: Sequence[Prediction],
        scored: Sequence[Task] = (),
    ) -> None:
        def task_of(kind: type[Kind], score: Callable[..., Kind]) -> Kind:
            known = [task for task in scored if isinstance(task, kind)]
            return known[0] if known else score(records, predictions)

        self.records, self.predictions, self.size = records, predictions, len(records)
        has_boxes = any(each.lesions is not None for each in predictions)
        all_outlined = all(len(record.masks) == len(record.boxes) for record in records)
        has_masks = all_outlined and any(each.has_mask for each in predictions)
        has_calls = any(each.diagnoses or each.probability is not None for each in predictions)
        self.detection = task_of(Detection, detection) if has_boxes else None
        self.segmentation = task_of(Segmentation, segmentation) if has_masks else None
        self.diagnosis = task_of(Diagnosis, diagnosis) if has_calls else None
        every: list[Task | None] = [self.detection, self.segmentation, self.diagnosis]
        if not any(every):
            raise MmbusError("The predictions have no lesions, masks or probabilities to score.")
        self.marking = task_of(Marking, marking)
        self.tasks: list[Task] = [self.marking, *filter(None, every)]
        self.per_scan = {name: row for task in self.tasks for name, row in task.per_scan.items()}

    def figures(self, weights: np.ndarray) -> Figures:
        blocks = np.array_split(weights, math.ceil(len(weights) / _ROWS_AT_ONCE))
        parts = [
            {name: row for task in self.tasks for name, row in task.figures(block).items()}
            for block in blocks
        ]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def cases(self) -> pd.DataFrame:
        """Return a row per scan. ``size`` is the longer side of its largest box, in pixels."""
        keys = "id", "source", "label", "group"
        table = pd.DataFrame(
            [{key: getattr(record, key) for key in keys} for record in self.records]
        )
        table["size"] = [(r.boxes[:, 2:] - r.boxes[:, :2]).max(initial=0) for r in self.records]
        if any(record.pixel_mm for record in self.records):
            table["size_mm"] = table["size"] * np.array([r.pixel_mm for r in self.records], float)
        table["marked"] = self.marking.marked
        table["lesion_score"] = self.marking.lesion_scores
        if self.detection:
            table["box_iou"] = self.detection.best_iou
        if masks := self.segmentation:
            table = table.assign(dice=masks.dice, hd95=masks.hd95, marked_pixels=masks.marked)
        if "hd95_mm" in self.per_scan:
            table["hd95_mm"] = self.per_scan["hd95_mm"]
        if self.diagnosis:
            table["p_malignant"] = np.array([p.probability for p in self.predictions], float)
            table["p_if_missed"] = np.array([p.p_if_missed for p in self.predictions], float)
            table["called"] = self.diagnosis.called
        table["site"] = [record.site for record in self.records]
        return table


def quality(cases: pd.DataFrame) -> pd.DataFrame:
    """Return each scan's box IoU, Dice and probability of the right class, where known."""
    table = cases.filter(["box_iou", "dice"])
    if "p_malignant" in cases:
        p_malignant = cases["p_malignant"]
        right = p_malignant.mask(cases["label"] == "benign", 1 - p_malignant)
        right = right.fillna(0)  # a scan without a call
        table = table.assign(right=right.where(cases["label"].isin(CLASSES)))
    return table
