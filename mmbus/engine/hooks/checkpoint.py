"""Checkpoints that survive a kill."""

import math
from pathlib import Path
from typing import Any

import torch
from mmengine.dist import master_only
from mmengine.hooks import Hook
from mmengine.runner import Runner

from mmbus.engine.logged import find_key
from mmbus.errors import MmbusError
from mmbus.io.files import staged, write_text
from mmbus.models.weights import read_checkpoint
from mmbus.registry import register

BEST, LAST = "best.pth", "last.pth"


@register("HOOKS")
class RunCheckpointHook(Hook):
    """Keeps ``last.pth`` to resume from, and ``best.pth`` with the best validation metric.

    Each replaces the one before only once it is whole. ``last.pth`` is written after an epoch's
    validation, so that resuming never skips one.

    Args:
        save_best: The validation metric to maximise, with or without its prefix.
        interval: Epochs between two ``last.pth``, or iterations if ``by_epoch`` is false.
    """

    priority = "VERY_LOW"

    def __init__(self, save_best: str | None, interval: int = 1, by_epoch: bool = True) -> None:
        self.save_best, self.interval, self.by_epoch = save_best, interval, by_epoch
        self.best_score = -math.inf
        self.saved_iter = 0

    def before_train(self, runner: Runner) -> None:
        self.saved_iter = runner.iter
        folder = Path(runner.work_dir)
        if not runner.iter and (folder / LAST).exists():
            raise MmbusError(f"{folder} already holds a run. Add --resume, or another --work-dir.")
        if (folder / BEST).exists() and runner.iter:
            self.best_score = read_checkpoint(folder / BEST)["meta"]["score"]

    def before_train_epoch(self, runner: Runner) -> None:
        if self.by_epoch and runner.epoch % self.interval == 0:
            self._save_last(runner)

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        if not self.by_epoch and runner.iter % self.interval == 0:
            self._save_last(runner)

    def after_train(self, runner: Runner) -> None:
        self._save_last(runner)

    def after_val_epoch(self, runner: Runner, metrics: dict[str, float]) -> None:
        if not self.save_best or not runner.iter:
            return
        key = find_key(metrics, self.save_best)
        if key is None:
            raise MmbusError(
                f"save_best is {self.save_best!r}, but must be one of {list(metrics)}."
            )
        score = float(metrics[key])
        if score > self.best_score:
            self.best_score = score
            _save(runner, BEST, score=score)
            runner.logger.info(f"Saved {BEST}, with validation {self.save_best} {score:.4f}")

    @master_only
    def _save_last(self, runner: Runner) -> None:
        if runner.iter > self.saved_iter:
            self.saved_iter = runner.iter
            _save(runner, LAST)
            write_text(Path(runner.work_dir, "last_checkpoint"), str(Path(runner.work_dir, LAST)))


@master_only
def _save(runner: Runner, name: str, **meta: float) -> None:
    if not torch.stack([weight.isfinite().all() for weight in runner.model.parameters()]).all():
        raise MmbusError(f"The weights are no longer finite, so {name} was left as it was.")
    with staged(Path(runner.work_dir, name)) as draft:
        runner.save_checkpoint(
            str(draft.parent),
            name,
            save_optimizer=name == LAST,
            save_param_scheduler=name == LAST and runner.param_schedulers is not None,
            meta={"epoch": runner.epoch, "iter": runner.iter, **meta},
        )
