"""Reuse freed memory when training or testing on a CPU."""

from mmengine.device import get_device
from mmengine.hooks import Hook
from mmengine.runner import Runner

from mmbus.compat.allocator import keep_freed_memory
from mmbus.registry import register


@register("HOOKS")
class KeepMemoryHook(Hook):
    """Saves page faults, at the price of a higher peak. It lasts for the rest of the process."""

    def __init__(self, enabled: bool = True) -> None:
        self.enabled = enabled

    def before_run(self, runner: Runner) -> None:
        if self.enabled and get_device() == "cpu":
            keep_freed_memory()
