"""Carry the diagnosis threshold from validation, through the checkpoint, to the test."""

from typing import Any

from mmengine.hooks import Hook
from mmengine.runner import Runner

from mmbus.engine.logged import find_key
from mmbus.engine.metrics import ScanMetric
from mmbus.registry import register


@register("HOOKS")
class ThresholdHook(Hook):
    def __init__(self) -> None:
        self.threshold: float | None = None

    def after_val_epoch(self, runner: Runner, metrics: dict[str, float]) -> None:
        key = find_key(metrics, "best_threshold")
        self.threshold = metrics[key] if key else None

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        checkpoint["meta"]["threshold"] = self.threshold

    def after_load_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        self.threshold = checkpoint.get("meta", {}).get("threshold")

    def before_test(self, runner: Runner) -> None:
        runner.message_hub.update_info("threshold", self.threshold)
        for metric in runner.test_evaluator.metrics:
            if isinstance(metric, ScanMetric):
                metric.threshold = self.threshold
