"""Temperature scaling on the validation part."""

from mmengine.hooks import Hook
from mmengine.runner import Runner
from scipy.special import expit, logit

from mmbus.engine.hooks.loading import bare_model
from mmbus.registry import register


@register("HOOKS")
class CalibrationHook(Hook):
    """Gives the head the ``temperature`` that ``DiagnosisMetric`` has fitted.

    It moves the best threshold along, before ``ThresholdHook`` takes that.
    """

    priority = "ABOVE_NORMAL"

    def after_val_epoch(self, runner: Runner, metrics: dict[str, float]) -> None:
        if change := metrics.get("temperature"):
            bare_model(runner).head.temperature *= change
            metrics["best_threshold"] = float(expit(logit(metrics["best_threshold"]) / change))
