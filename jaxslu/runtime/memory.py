"""Keeps each CPU step's scratch memory for the next one. Both settings hold for the process."""

import ctypes
import importlib.util
import platform

import jax

_TRIM_THRESHOLD, _TOP_PAD, _MMAP_MAX, _ARENA_MAX = -1, -2, -4, -8  # The settings of mallopt(3).


def share_one_heap() -> None:
    """A thread's own heap holds nothing over 64 MB, so a larger scratch could never be reused.

    Call this before JAX starts its threads. It is too early to ask JAX for its backend, so an
    installed accelerator plugin stands for an accelerator.
    """
    if not any(map(importlib.util.find_spec, ("jax_plugins", "libtpu"))):
        _set_allocator({_ARENA_MAX: 1})


def reuse_freed_memory() -> None:
    """glibc gives XLA's scratch back to the kernel after each step, then faults it in again.

    That costs up to a seventh of the step.
    """
    if jax.default_backend() == "cpu":
        _set_allocator({_MMAP_MAX: 0, _TRIM_THRESHOLD: 2**31 - 1, _TOP_PAD: 2**28})


def _set_allocator(settings: dict[int, int]) -> None:
    if platform.libc_ver()[0] == "glibc":
        for setting, value in settings.items():
            ctypes.CDLL(None).mallopt(setting, value)
