"""Carry the diagnosis threshold from validation, through the checkpoint, to the test."""

from typing import Any

from mmengine.hooks import Hook
from mmengine.logging import print_log
from mmengine.runner import Runner

from mmbus.engine.logged import find_key
from mmbus.engine.metrics import scan_metrics
from mmbus.evaluation.calibration import MIN_PER_CLASS
from mmbus.registry import register

UNFITTED = (
    f"as the model had it before: validation had too few scans (under {MIN_PER_CLASS} detected "
    "ones of a class) to fit a threshold or a temperature"
)


@register("HOOKS")
class ThresholdHook(Hook):
    """With too few validation scans to fit one, a model keeps the one it has, or gets 0.5."""

    def __init__(self) -> None:
        self.threshold: float | None = None
        self.source: str | None = None

    def after_val_epoch(self, runner: Runner, metrics: dict[str, float]) -> None:
        if key := find_key(metrics, "best_threshold"):
            self.threshold, self.source = metrics[key], "chosen on validation data"
        elif find_key(metrics, "auc"):
            self.threshold = 0.5 if self.threshold is None else self.threshold
            self.source = UNFITTED
            print_log(f"The threshold is {self.threshold:.3f}, {UNFITTED}.", "current")

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        checkpoint["meta"].update(threshold=self.threshold, threshold_source=self.source)

    def after_load_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        meta = checkpoint.get("meta", {})
        self.threshold, self.source = meta.get("threshold"), meta.get("threshold_source")

    def before_test(self, runner: Runner) -> None:
        runner.message_hub.update_info("threshold", self.threshold)
        for metric in scan_metrics(runner.test_evaluator):
            metric.threshold = self.threshold
