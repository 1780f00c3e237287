"""Say how far a training is, in a file that other processes read."""

import time
from pathlib import Path
from typing import Any

from mmengine.dist import master_only
from mmengine.hooks import Hook
from mmengine.runner import Runner

from mmbus.io.files import write_json

PROGRESS = "progress.json"
_INTERVAL = 5  # seconds


class ProgressHook(Hook):
    """Keeps the ``epoch`` and ``seconds_left`` in the run's ``progress.json`` while it trains."""

    priority = "LOW"  # after IterTimerHook, which estimates the time

    def __init__(self) -> None:
        self.next_time = 0.0

    @master_only
    def after_train_iter(self, runner: Runner, *args: Any, **kwargs: Any) -> None:
        if time.monotonic() < self.next_time:
            return
        self.next_time = time.monotonic() + _INTERVAL
        progress = {"epoch": runner.epoch + 1, "seconds_left": runner.message_hub.get_info("eta")}
        write_json(Path(runner.work_dir, PROGRESS), progress)

    @master_only
    def after_train(self, runner: Runner) -> None:
        Path(runner.work_dir, PROGRESS).unlink(missing_ok=True)
