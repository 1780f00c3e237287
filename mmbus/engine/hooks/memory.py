"""Reuse freed memory when training or testing on a CPU."""

from typing import Any

from mmengine.device import get_device
from mmengine.hooks import Hook
from mmengine.runner import Runner

from mmbus.compat.allocator import keep_freed_memory
from mmbus.registry import register


@register("HOOKS")
class KeepMemoryHook(Hook):
    """Saves page faults, at the price of a higher peak. It lasts for the rest of the process."""

    def __init__(self, enabled: bool = True) -> None:
        self.is_due = enabled

    def _after_iter(self, runner: Runner, *_: Any, **__: Any) -> None:
        """Wait for the first step. What it leaves behind for good would split the kept memory."""
        if self.is_due and get_device() == "cpu":
            keep_freed_memory()
        self.is_due = False
