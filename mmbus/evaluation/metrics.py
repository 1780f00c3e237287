"""Registered metrics: thin wrappers over the plain functions."""

from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mmengine.evaluator import BaseMetric

from mmbus.evaluation.detection import detection_scores
from mmbus.evaluation.diagnosis import diagnosis_scores
from mmbus.evaluation.predictions import Lesion, Prediction, write_predictions
from mmbus.evaluation.samples import to_prediction
from mmbus.evaluation.segmentation import segmentation_scores
from mmbus.prepare.dataset import Record, find_records
from mmbus.registry import register


class ScanMetric(BaseMetric):
    """Scores at the original size, against the data set that each scan was loaded from.

    It has no path or fold of its own, so it cannot disagree with the loader.
    With ``out_dir`` it also writes ``predictions.json`` there.
    """

    def __init__(self, out_dir: str | None = None, prefix: str = "", **kwargs: Any) -> None:
        self.default_prefix = prefix
        super().__init__(**kwargs)
        self.out_dir = out_dir

    def process(self, data_batch: Any, data_samples: Sequence[dict[str, Any]]) -> None:
        self.results += [(sample["img_path"], to_prediction(sample)) for sample in data_samples]

    def compute_metrics(self, results: list[tuple[str, Prediction]]) -> dict[str, float]:
        records = find_records([path for path, _ in results])
        predictions = [prediction for _, prediction in results]
        if self.out_dir:
            write_predictions(Path(self.out_dir), records, predictions)
        return self.score(records, predictions)

    @abstractmethod
    def score(self, records: list[Record], predictions: list[Prediction]) -> dict[str, float]: ...


@register("METRICS")
class DetectionMetric(ScanMetric):
    """``ap``, ``ap50``, ``ap75``, and ``sensitivity`` for scores of at least ``threshold``."""

    def __init__(self, threshold: float = 0.5, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.threshold = threshold

    def score(self, records: list[Record], predictions: list[Prediction]) -> dict[str, float]:
        truth = [[Lesion(box, 1.0, r.label) for box in r.boxes.tolist()] for r in records]
        return detection_scores(truth, [p.lesions or [] for p in predictions], self.threshold)


@register("METRICS")
class SegmentationMetric(ScanMetric):
    """Per-image lesion ``dice`` and ``iou``, ``normals_marked``, and the paper's pooled figures."""

    def score(self, records: list[Record], predictions: list[Prediction]) -> dict[str, float]:
        masks = (prediction.mask for prediction in predictions if prediction.mask is not None)
        return segmentation_scores((record.mask() for record in records), masks)


@register("METRICS")
class DiagnosisMetric(ScanMetric):
    """``accuracy``, ``auc`` and per-class figures, calling ``threshold`` and above malignant."""

    def __init__(self, threshold: float = 0.5, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.threshold = threshold

    def score(self, records: list[Record], predictions: list[Prediction]) -> dict[str, float]:
        labels = [record.label for record in records]
        return diagnosis_scores(labels, [p.p_malignant for p in predictions], self.threshold)
