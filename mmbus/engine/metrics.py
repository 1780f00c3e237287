"""Registered metrics: thin wrappers over the plain functions."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from mmengine.evaluator import BaseMetric, Evaluator

from mmbus.data.crops import crop_number
from mmbus.data.dataset import Record, find_records
from mmbus.evaluation import calibration, scorer
from mmbus.evaluation.bootstrap import Task, plain
from mmbus.findings.combining import combine
from mmbus.findings.predictions import Prediction
from mmbus.findings.samples import to_prediction
from mmbus.findings.serialiser import write_predictions
from mmbus.registry import register


class ScanMetric(BaseMetric):
    """Scores at the original size, against the data set that each scan was loaded from.

    It has no path or fold of its own, so it cannot disagree with the loader.
    With ``out_dir`` it also writes ``predictions.json`` there. In a test, ``ThresholdHook`` sets
    ``threshold`` to the checkpoint's. It keeps what it has ``scored`` and ``written``, so that a
    test's report need not do either again.

    Every model's log has ``cancers_unmarked`` and ``normals_marked``. MMEngine refuses a name that
    two metrics give, so they come from the metric whose ``logs_marking`` fits the model.
    """

    default_prefix = "scans"  # mmdet's log tools know a validation value by its "prefix/"
    names: tuple[str, ...]
    task: Callable[[list[Record], list[Prediction]], Task]

    def __init__(self, out_dir: str | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.out_dir = out_dir
        self.threshold: float | None = None
        self.scored: list[Task] = []
        self.written: tuple[list[Record], list[Prediction]] | None = None

    def process(self, data_batch: Any, data_samples: Sequence[dict[str, Any]]) -> None:
        self.results += [
            (sample["img_path"], to_prediction(sample, self.threshold)) for sample in data_samples
        ]

    def compute_metrics(self, results: list[tuple[str, Prediction]]) -> dict[str, float]:
        records, predictions = _per_scan(results)
        if self.out_dir:
            write_predictions(Path(self.out_dir), records, predictions)
            self.written = records, predictions
        task = self.task(records, predictions)
        self.scored = [task]
        figures = self.summarise(task)
        figures |= self.fit(records, predictions)
        if not self.logs_marking(predictions[0]):
            return figures
        marking = scorer.marking(records, predictions)
        self.scored.append(marking)
        marked = plain(marking)
        return {name: marked[name] for name in ("cancers_unmarked", "normals_marked")} | figures

    def logs_marking(self, prediction: Prediction) -> bool:
        raise NotImplementedError

    def fit(self, records: list[Record], predictions: list[Prediction]) -> dict[str, float]:
        return {}

    def summarise(self, task: Any) -> dict[str, float]:
        figures = plain(task)
        return {name: figures[name] for name in self.names}


def _per_scan(results: list[tuple[str, Prediction]]) -> tuple[list[Record], list[Prediction]]:
    """A screen was loaded as its areas. Their predictions become one, in the screen's pixels."""
    records = find_records([path for path, _ in results])
    scans, parts = {}, defaultdict(list)
    for record, (path, prediction) in zip(records, results, strict=True):
        scans[record.image] = record
        parts[record.image].append((record.scan_areas[crop_number(path) or 0], prediction))
    predictions = [
        combine(parts[image], (record.height, record.width)) if record.areas else parts[image][0][1]
        for image, record in scans.items()
    ]
    return list(scans.values()), predictions


@register("METRICS")
class DetectionMetric(ScanMetric):
    """COCO's AP, and the D-Faster R-CNN paper's sensitivity."""

    names = ("ap", "ap50", "ap75", "image_sensitivity")
    task = staticmethod(scorer.detection)

    def logs_marking(self, prediction: Prediction) -> bool:
        return prediction.locates and not prediction.has_mask

    def summarise(self, task: Any) -> dict[str, float]:
        """mmdet's ``analyze_logs.py`` plots by epoch only the names that contain "mAP"."""
        figures = super().summarise(task)
        return figures | {"bbox_mAP": figures["ap"], "bbox_mAP_50": figures["ap50"]}


@register("METRICS")
class SegmentationMetric(ScanMetric):
    """Per-image lesion Dice and IoU, and the UCapsNet paper's Table 2."""

    names = ("dice", "iou", "pooled_accuracy", "pooled_precision", "pooled_dice", "pooled_miou")
    task = staticmethod(scorer.segmentation)

    def logs_marking(self, prediction: Prediction) -> bool:
        return prediction.has_mask


@register("METRICS")
class DiagnosisMetric(ScanMetric):
    """Benign against malignant. Validation calls at 0.5, and fits a temperature and thresholds.

    ``sensitivity`` and ``cancers_unmarked`` are the aims of ``calibration.fit``.
    """

    names = ("accuracy", "auc", "sensitivity", "specificity", "no_lesion_found")
    task = staticmethod(scorer.diagnosis)

    def __init__(
        self, sensitivity: float | None = None, cancers_unmarked: float | None = None, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.aims = {"sensitivity": sensitivity, "cancers_unmarked": cancers_unmarked}

    def logs_marking(self, prediction: Prediction) -> bool:
        return not prediction.locates

    def fit(self, records: list[Record], predictions: list[Prediction]) -> dict[str, float]:
        is_validation = self.threshold is None
        return calibration.fit(records, predictions, **self.aims) if is_validation else {}


def scan_metrics(evaluator: Evaluator) -> list[ScanMetric]:
    return [metric for metric in evaluator.metrics if isinstance(metric, ScanMetric)]
