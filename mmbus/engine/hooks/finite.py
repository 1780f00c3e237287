"""Stop a run that has diverged."""

import math
from typing import Any

import torch
from mmengine.hooks import Hook
from mmengine.optim import AmpOptimWrapper
from mmengine.runner import Runner

from mmbus.errors import MmbusError
from mmbus.registry import register


@register("HOOKS")
class FiniteLossHook(Hook):
    """Stops at the first loss that is NaN or infinite.

    It reads all of a step's logged values in one transfer, which the logger then reuses.
    """

    priority = "HIGHEST"

    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        values = torch.stack([value.detach().float() for value in outputs.values()]).tolist()
        outputs.update(zip(list(outputs), values, strict=True))
        loss = outputs["loss"]
        if not math.isfinite(loss):
            raise MmbusError(
                f"The loss is {loss} at iteration {runner.iter + 1}, so training stopped. Any "
                f"checkpoint in {runner.work_dir} is from before. {_remedy(runner.optim_wrapper)}"
            )


def _remedy(wrapper: Any) -> str:
    if isinstance(wrapper, AmpOptimWrapper) and wrapper.cast_dtype in (None, torch.float16):
        return (
            "A value may have overflowed float16. Train without --amp, or add: "
            "--cfg-options optim_wrapper.dtype=bfloat16"
        )
    return "Try a lower learning rate: --cfg-options optim_wrapper.optimizer.lr=VALUE"
