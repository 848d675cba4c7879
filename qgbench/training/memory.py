"""Reusing memory between a CPU's training steps.

glibc gives each large freed tensor back to the system, and the next step then spends a tenth of its
time on page faults.
"""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from qgbench.base.cpu import keep_few_kernels

# The parameters of glibc's `mallopt`.
_TRIM_THRESHOLD = -1
_MMAP_THRESHOLD = -3
_MMAP_MAX = -4


@contextmanager
def keeping_freed_memory(device: torch.device) -> Iterator[None]:
    """Keep freed memory in this process meanwhile, and give it back afterwards."""
    if device.type != "cpu" or platform.libc_ver()[0] != "glibc":
        yield
        return
    keep_few_kernels()
    libc = ctypes.CDLL(None)
    libc.mallopt(_MMAP_MAX, 0)
    libc.mallopt(_TRIM_THRESHOLD, 2**31 - 1)
    try:
        yield
    finally:
        # What glibc itself settles on in a process that frees large blocks.
        libc.mallopt(_MMAP_MAX, 65536)
        libc.mallopt(_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_TRIM_THRESHOLD, 64 << 20)
        libc.malloc_trim(0)
