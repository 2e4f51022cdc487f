"""Checks the CRF on this device against the float64 recursion of the tests.

python benchmarks/crf_oracle.py
"""

import runpy
from pathlib import Path

import jax
import numpy as np
from absl import app, flags

from jaxslu.profiling import crf, timing

SHAPES = flags.DEFINE_list("shapes", "32x16x25,64x24x121", "Each is BATCHxTIMExTAGS.")
SCALES = (1, 30, 300)  # The last two underflow in probabilities, and need the slow path.
TOLERANCE = 1e-3

forward_backward = runpy.run_path(Path(__file__).parents[1] / "tests/crf/oracle.py")[
    "forward_backward"
]


def oracle(inputs):
    """The loss, and its gradients by the emissions and the transitions."""
    emissions, transitions, start, end = inputs.scores
    loss, by_emissions, by_transitions = 0, [], 0
    for row, allowed, length in zip(emissions, inputs.allowed, inputs.lengths, strict=True):
        free, kept = (
            forward_backward(scores, transitions, length, start, end)
            for scores in (row, np.where(allowed, row, -np.inf))
        )
        loss += free.log_partition - kept.log_partition
        by_emissions.append(free.marginals - kept.marginals)
        by_transitions += free.moves - kept.moves
    return loss, np.array(by_emissions), by_transitions


def main(_):
    program = jax.jit(crf.loss_and_gradient)
    print("| Shape | Scale of the scores | Largest relative error |")
    for shape in map(crf.Shape.parse, SHAPES.value):
        for scale in SCALES:
            inputs = crf.random_inputs(shape, bio=True)
            inputs = inputs._replace(scores=crf.Scores(*(scale * x for x in inputs.scores)))
            loss, gradients = jax.device_get(program(inputs))
            pairs = zip((loss, *gradients[:2]), oracle(inputs), strict=True)
            error = np.max([np.abs(a - b).max() / np.abs(b).max() for a, b in pairs])
            print(f"| {shape} | {scale} | {error:.1e} |", flush=True)
            if not error < TOLERANCE:
                raise SystemExit(f"the CRF is wrong on {timing.device_name()}")


if __name__ == "__main__":
    app.run(main)
