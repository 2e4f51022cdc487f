"""The one place that asks which device this is."""

import functools
import importlib.util
import os
from pathlib import Path
from typing import NamedTuple

import jax

from jaxslu.errors import UserError

_WIDE_ENOUGH = 500_000  # Multiplications a word, from which a CPU gains by bfloat16.


class Pace(NamedTuple):
    """Rough figures to plan by. Nothing is timed, so that every host of a job plans alike."""

    multiplications: float  # A second, in a training step's matmuls.
    positions: float  # A second, however small the model is.
    compile_seconds: float  # For one shape of a training step.
    call_seconds: float  # How long a call may keep progress and a request to stop waiting.
    together: int  # Models to train at once.
    tile: int  # Matmuls in bfloat16 are fastest on sizes that are multiples of this.

    def seconds(self, positions: float, work: int) -> float:
        """To train on so many positions, for a network that multiplies `work` times for each."""
        return positions * max(3 * work / self.multiplications, 1 / self.positions)

    def compile_cost(self, work: int) -> float:
        """How many positions could be trained while one shape compiles."""
        return self.compile_seconds / self.seconds(1, work)


def on_cpu() -> bool:
    return jax.default_backend() == "cpu"


def refuse_forks() -> None:
    """JAX's threads do not survive a fork, so a child that used its parent's devices would hang."""
    if _first_user() != os.getpid():
        raise UserError(
            "this process was forked after a model was loaded, and JAX cannot run in it. Load the "
            "model after the fork (leave out gunicorn's --preload), or start workers with 'spawn'"
        )


_first_user = functools.cache(os.getpid)


def may_have_accelerator() -> bool:
    """For before JAX has started: whether a plugin for one is installed."""
    return any(map(importlib.util.find_spec, ("jax_plugins", "libtpu")))


def pace() -> Pace:
    return Pace(1e11, 1e5, 2.5, 2.0, 1, 1) if on_cpu() else Pace(5e13, 1e6, 6.0, 0.5, 16, 8)


def training_dtype(precision: str, work: int) -> str:
    """Of the matmuls, for `train.precision` and a network that multiplies `work` times a word."""
    if precision != "auto":
        return precision
    is_faster = not on_cpu() or (work >= _WIDE_ENOUGH and _cpu_has_bfloat16())
    return "bfloat16" if is_faster else "float32"


@functools.cache
def _cpu_has_bfloat16() -> bool:
    flags = Path("/proc/cpuinfo")
    return flags.exists() and "avx512_bf16" in flags.read_text()
