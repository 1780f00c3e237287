"""Temperature scaling on the validation part."""

from mmengine.hooks import Hook
from mmengine.runner import Runner
from scipy.special import expit, logit

from mmbus.engine.hooks.loading import bare_model
from mmbus.engine.logged import find_key
from mmbus.registry import register


@register("HOOKS")
class CalibrationHook(Hook):
    """Gives the head the ``temperature`` that ``DiagnosisMetric`` has fitted.

    It moves the best threshold along, before ``ThresholdHook`` takes that.
    """

    priority = "ABOVE_NORMAL"

    def after_val_epoch(self, runner: Runner, metrics: dict[str, float]) -> None:
        temperature_key = find_key(metrics, "temperature")
        threshold_key = find_key(metrics, "best_threshold")
        if temperature_key and threshold_key:
            change = metrics[temperature_key]
            bare_model(runner).head.temperature *= change
            metrics[threshold_key] = float(expit(logit(metrics[threshold_key]) / change))
