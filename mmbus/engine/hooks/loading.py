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
    """Return the model without its wrappers for several processes and test-time augmentation."""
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
        """Keep the modules that the checkpoint will fill from fetching pretrained weights."""
        # Only training builds the optimiser from its config, and initialises weights.
        is_training = not isinstance(runner.optim_wrapper, dict | None)
        source = _checkpoint_to_load(runner) if is_training else None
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
        surplus = sorted(weights.keys() - model.state_dict().keys())
        self.misfits = unfilled(model, weights) + surplus
        if runner.cfg.get("resume"):
            self._refuse_misfits()

    def before_test(self, runner: Runner) -> None:
        self._refuse_misfits()

    def _refuse_misfits(self) -> None:
        if self.misfits:
            raise MmbusError(
                f"The checkpoint is not of this config's model: {len(self.misfits)} tensors "
                f"differ, such as {self.misfits[0]}. Use the config saved beside the checkpoint."
            )


def _checkpoint_to_load(runner: Runner) -> str | None:
    if runner.cfg.get("load_from"):
        return runner.cfg.load_from
    if runner.cfg.get("resume"):
        return find_latest_checkpoint(runner.work_dir)
    return None
