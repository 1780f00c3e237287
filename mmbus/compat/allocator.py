"""Make glibc reuse freed memory."""

import ctypes
import platform

# The numbers of these settings in glibc's malloc.h.
_M_MXFAST, _M_TRIM_THRESHOLD, _M_TOP_PAD, _M_MMAP_MAX = 1, -1, -2, -4
_THREAD_HEAP = 64 * 2**20  # a thread's heap grows in pieces of this size


def keep_freed_memory() -> None:
    """Keep freed blocks for reuse, for the rest of the process.

    By default glibc hands each large array back to the kernel, and the next scan or batch then
    pays a page fault for every 4 KiB of it. The kept memory fragments, so the peak can rise.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)  # take even large blocks from the heap
        libc.mallopt(_M_TRIM_THRESHOLD, -1)  # never shrink the main heap
        libc.mallopt(_M_TOP_PAD, 2 * _THREAD_HEAP)  # nor that of another thread
        libc.mallopt(_M_MXFAST, 0)  # merge small freed blocks with their neighbours
