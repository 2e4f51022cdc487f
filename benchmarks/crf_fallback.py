"""What the CRF's exactness costs: its guard in a training step, and rows on the slow path.

python benchmarks/crf_fallback.py
"""

import contextlib
import tempfile
from unittest import mock

import jax
import jax.numpy as jnp
import numpy as np
from absl import app, flags
from etils import epath
from random_rows import random_config

from jaxslu import registry
from jaxslu.crf import guarded
from jaxslu.profiling import crf, timing
from jaxslu.runtime.compiling import keep_compiled_programs
from jaxslu.runtime.memory import reuse_freed_memory
from jaxslu.training.loop import Trainer
from jaxslu.training.run import Run
from jaxslu.training.step import compiled_steps

SHAPES = flags.DEFINE_list("shapes", "32x16x24,64x24x121", "Each is BATCHxTIMExTAGS.")
KEYS = flags.DEFINE_list("keys", "", "Config keys of the step, as KEY=VALUE.")
ROUNDS, STEPS = 7, 16


def milliseconds(runs):
    """They take turns, so that a busy moment hits all alike."""
    for run in runs:
        run()
    rounds = [[timing.seconds_per_call(run, 0.1) for run in runs] for _ in range(ROUNDS)]
    return 1000 * np.median(rounds, axis=0)


def time_slow_rows(shape):
    program, inputs = jax.jit(crf.loss_and_gradient), crf.random_inputs(shape, bio=True)

    def with_slow_rows(count):
        allowed = np.copy(inputs.allowed)
        allowed[:count, 0] = False  # Labels that permit no path need log space.
        placed = jax.device_put(inputs._replace(allowed=allowed))
        return lambda: jax.block_until_ready(program(placed))

    return milliseconds([with_slow_rows(count) for count in (0, 1, shape.batch)])


def steps(run, is_guarded):
    unguarded = mock.patch.multiple(
        guarded,
        redo_rows=lambda *arguments: arguments[-1],
        only_rows=lambda *arguments: jnp.zeros_like(arguments[-1]),
    )
    jax.clear_caches()
    compiled_steps.cache_clear()
    trainer = Trainer([run])
    window, _ = trainer.window(range(STEPS))
    with contextlib.nullcontext() if is_guarded else unguarded:
        program = trainer.program.lower(trainer.state, trainer.frozen, window).compile()

    def take():
        trainer.state, _ = jax.block_until_ready(program(trainer.state, trainer.frozen, window))

    return take


def main(_):
    reuse_freed_memory()
    keep_compiled_programs()
    print("| Loss with gradient, ms | No slow row | One | All |")
    for shape in map(crf.Shape.parse, SHAPES.value):
        print(f"| {shape} | {' | '.join(f'{ms:.2f}' for ms in time_slow_rows(shape))} |")
    with tempfile.TemporaryDirectory() as folder:
        config = random_config(folder, KEYS.value)
        run = Run(registry.trainee(config), config, epath.Path(folder))
        guard, none = milliseconds([steps(run, True), steps(run, False)]) / STEPS
    print(f"A training step takes {guard:.3f} ms with the guard, and {none:.3f} ms without.")


if __name__ == "__main__":
    app.run(main)
