"""Checks around the loading of a checkpoint."""

from typing import Any

from mmengine.hooks import Hook
from mmengine.model import BaseTTAModel, is_model_wrapper
from mmengine.runner import Runner, find_latest_checkpoint
from torch import nn

from mmbus.errors import MmbusError
from mmbus.models.weights import read_weights, unfilled
from mmbus.registry import register


def bare_model(runner: Runner) -> nn.Module:
    model = runner.model
    while is_model_wrapper(model) or isinstance(model, BaseTTAModel):
        model = model.module
    return model


@register("HOOKS")
class LoadingHook(Hook):
    """Skips downloads that a checkpoint makes needless, and refuses one of another model.

    MMEngine only warns of missing tensors, and would go on to test random weights.
    Fine-tuning from a checkpoint that fits in part stays possible.
    """

    def __init__(self) -> None:
        self.misfits: list[str] = []

    def before_run(self, runner: Runner) -> None:
        if isinstance(runner.optim_wrapper, dict | None):
            return  # only training builds the optimiser, and initialises weights
        source = runner.cfg.get("load_from")
        if not source and runner.cfg.get("resume"):
            source = find_latest_checkpoint(runner.work_dir)
        if not source:
            return
        weights = read_weights(source)
        for name, module in bare_model(runner).named_modules():
            init = getattr(module, "init_cfg", None)
            pretrained = isinstance(init, dict) and "checkpoint" in init
            if pretrained and not unfilled(module, weights, f"{name}."):
                module.init_cfg = None
                module._is_init = True

    def after_load_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        checkpoint.get("meta", {}).pop("config", None)  # the Runner would execute it
        model, weights = bare_model(runner), checkpoint.get("state_dict", checkpoint)
        self.misfits = unfilled(model, weights) + sorted(weights.keys() - model.state_dict().keys())
        if runner.cfg.get("resume"):
            self.before_test(runner)

    def before_test(self, runner: Runner) -> None:
        if self.misfits:
            raise MmbusError(
                f"The checkpoint is not of this config's model: {len(self.misfits)} tensors "
                f"differ, such as {self.misfits[0]}. Use the config saved beside the checkpoint."
            )
