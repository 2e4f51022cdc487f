"""Keeps a CPU's scratch memory for the next call. This holds for the process."""

import ctypes
import platform

from jaxslu.runtime.devices import may_have_accelerator

_TRIM_THRESHOLD, _TOP_PAD, _MMAP_MAX, _ARENA_MAX = -1, -2, -4, -8  # The settings of mallopt(3).


def reuse_freed_memory() -> None:
    """glibc gives XLA's scratch back to the kernel after each call, then faults it in again.

    A thread's own heap holds nothing over 64 MB, so all share one. Call this before JAX starts
    its threads.
    """
    if platform.libc_ver()[0] == "glibc" and not may_have_accelerator():
        settings = {_ARENA_MAX: 1, _MMAP_MAX: 0, _TRIM_THRESHOLD: 2**31 - 1, _TOP_PAD: 2**28}
        for setting, value in settings.items():
            ctypes.CDLL(None).mallopt(setting, value)
