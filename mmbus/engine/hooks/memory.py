"""Reuse freed memory when training on a CPU."""

import ctypes
import platform

from mmengine.device import get_device
from mmengine.hooks import Hook
from mmengine.runner import Runner

from mmbus.registry import register

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # the numbers of these settings in glibc's malloc.h


@register("HOOKS")
class KeepMemoryHook(Hook):
    """Tells glibc to keep freed blocks, for the rest of the process.

    By default it hands each large tensor back to the kernel, and the next step then pays a page
    fault for every 4 KiB of it. The kept memory fragments, so the peak can be higher.
    """

    def __init__(self, enabled: bool = True) -> None:
        self.enabled = enabled

    def before_train(self, runner: Runner) -> None:
        if self.enabled and get_device() == "cpu" and platform.libc_ver()[0] == "glibc":
            libc = ctypes.CDLL(None)
            libc.mallopt(_M_MMAP_MAX, 0)  # take even large blocks from the heap
            libc.mallopt(_M_TRIM_THRESHOLD, -1)  # never shrink the heap
