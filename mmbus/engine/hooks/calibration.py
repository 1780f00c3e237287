"""Give LesionNet the temperature and the lesion threshold that were fitted for it."""

from mmengine.hooks import Hook
from mmengine.runner import Runner
from scipy.special import expit, logit
from torch import nn

from mmbus.engine.hooks.loading import bare_model
from mmbus.engine.logged import find_key
from mmbus.registry import register

_FITTED = ("temperature", "best_threshold", "lesion_threshold")


@register("HOOKS")
class CalibrationHook(Hook):
    """Applies what ``DiagnosisMetric`` has fitted. What it could not fit stays as it is.

    The best threshold moves with the temperature, before ``ThresholdHook`` takes it.
    """

    priority = "ABOVE_NORMAL"

    def after_val_epoch(self, runner: Runner, metrics: dict[str, float]) -> None:
        keys = {name: key for name in _FITTED if (key := find_key(metrics, name))}
        fitted = {name: metrics[key] for name, key in keys.items()}
        threshold = calibrate(bare_model(runner), fitted)
        if threshold is not None:
            metrics[keys["best_threshold"]] = threshold


def calibrate(model: nn.Module, fitted: dict[str, float]) -> float | None:
    """Change a model by what was fitted on its predictions. Return its threshold of malignancy."""
    if "lesion_threshold" in fitted:
        model.presence_cut += logit(fitted["lesion_threshold"])
    if "temperature" not in fitted:
        return None
    model.head.temperature *= fitted["temperature"]
    return calibrated_threshold(fitted)


def calibrated_threshold(fitted: dict[str, float]) -> float:
    """The fitted threshold of malignancy, on the scale that the fitted temperature gives."""
    return float(expit(logit(fitted["best_threshold"]) / fitted["temperature"]))
