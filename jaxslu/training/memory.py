"""Keeps each CPU step's scratch memory for the next one."""

import ctypes
import platform

import jax

_TRIM_THRESHOLD, _TOP_PAD, _MMAP_MAX = -1, -2, -4  # The settings of mallopt(3).


def reuse_freed_memory() -> None:
    """glibc gives XLA's scratch back to the kernel after each step, then faults it in again.

    That costs a twentieth of the step. The setting holds for the whole process.
    """
    if jax.default_backend() == "cpu" and platform.libc_ver()[0] == "glibc":
        for setting, value in {_MMAP_MAX: 0, _TRIM_THRESHOLD: 2**31 - 1, _TOP_PAD: 2**28}.items():
            ctypes.CDLL(None).mallopt(setting, value)
