"""Times jaxslu's CRF beside pytorch-crf, pytorch-partial-crf and the textbook JAX scan.

  python -O benchmarks/crf_compare.py [--shapes=32x16x128,256x32x128]

All get the same inputs, with BIO constraints and without, and must give the same answers before
they are timed. It prints Markdown tables. The peers are in benchmarks/requirements.txt.
"""

import functools
import math

import crf_textbook
import crf_torch
import jax
import numpy as np
from absl import app, flags, logging
from tqdm import tqdm

from jaxslu.profiling import crf, timing

SHAPES = flags.DEFINE_list(
    "shapes",
    "1x8x9,1x512x9,4096x8x9,64x128x17,1x512x24,32x16x24,1024x16x25,32x512x32,8x64x49,"
    "256x16x73,4x128x101,64x24x121,1x16x128,32x16x128,256x32x128,4096x16x128,16x32x257,8x64x513",
    "Each is BATCHxTIMExTAGS.",
)
SECONDS = flags.DEFINE_float("seconds", 0.1, "How long each contender runs in a round.")
ROUNDS = flags.DEFINE_integer("rounds", 3, "Turns that each gets; its best median counts.")
FREE = flags.DEFINE_bool("free", True, "Also time each shape without constraints.")

# The peers' losses store batch x time x tags x tags numbers, and are skipped above this many. A
# GPU has room for more, but XLA takes minutes to compile the textbook scan there.
MOST_PAIRS = {"cpu": 3e8, "cuda": 2e9}

OURS, TEXTBOOK, TORCH, PARTIAL = "jaxslu", "textbook scan", "pytorch-crf", "pytorch-partial-crf"
SLOW_SECONDS = 0.7  # A contender that takes longer than this over a call gets a single round.


def for_peers(inputs):
    scores = (np.maximum(part, crf_textbook.FORBIDDEN) for part in inputs.scores)
    return inputs._replace(scores=crf.Scores(*scores))


def check_losses(name, answer, expected, _):
    """The tolerance is for the peers, whose unnormalised sums lose digits on long rows."""
    for found, wanted in zip(jax.tree.leaves(answer), jax.tree.leaves(expected), strict=True):
        found = found.cpu() if name in (TORCH, PARTIAL) else found
        tolerance = 2e-3 * max(1, np.abs(wanted).max())
        np.testing.assert_allclose(np.asarray(found), wanted, 0, tolerance, err_msg=name)


def check_paths(name, answer, expected, inputs):
    """Compares scores, as two paths can tie within a rounding."""
    emissions, transitions, start, end = inputs.scores
    paths = answer if name == TORCH else np.asarray(answer[0])
    scores = []
    for row, (path, length) in enumerate(zip(paths, inputs.lengths, strict=True)):
        tags = np.array(path[:length])
        inner = emissions[row, range(length), tags].sum() + transitions[tags[:-1], tags[1:]].sum()
        scores.append(start[tags[0]] + inner + end[tags[-1]])
    np.testing.assert_allclose(scores, expected.score, 1e-5, 1e-4, err_msg=name)


def race(contenders, check, inputs):
    """Seconds a call for each. They take turns, so that a busy moment hits all alike."""
    expected = jax.device_get(contenders[OURS]())
    for name in contenders.keys() - {OURS}:
        check(name, contenders[name](), expected, inputs)
    best = {}
    for _ in range(ROUNDS.value):
        for name, run in contenders.items():
            if best.get(name, 0) < SLOW_SECONDS:
                seconds = timing.seconds_per_call(run, SECONDS.value)
                best[name] = min(seconds, best.get(name, math.inf))
    return best


def time_losses(shape, inputs):
    program = timing.compile_program(crf.loss_and_gradient, inputs)
    contenders, softened = {OURS: program.run}, for_peers(inputs)
    pairs = shape.tokens * shape.tags**2
    if pairs <= MOST_PAIRS["cpu"]:
        contenders[TEXTBOOK] = timing.compile_program(crf_textbook.loss_and_gradient, softened).run
    if pairs <= MOST_PAIRS[crf_torch.DEVICE]:
        contenders[TORCH] = crf_torch.two_pass_loss(softened)
        contenders[PARTIAL] = crf_torch.partial_loss(softened)
    return program, race(contenders, check_losses, inputs)


def time_viterbi(shape, inputs):
    program, softened = timing.compile_program(crf.viterbi, inputs), for_peers(inputs)
    contenders = {
        OURS: program.run,
        TEXTBOOK: timing.compile_program(crf_textbook.viterbi, softened).run,
        TORCH: crf_torch.viterbi(softened),
    }
    return program, race(contenders, check_paths, inputs)


def cells(shape, measure, peers):
    """One row: without constraints, then with them. Compile time is the first's."""
    inputs = (crf.random_inputs(shape, bio) for bio in [False] * FREE.value + [True])
    programs, times = zip(*(measure(shape, own) for own in inputs), strict=True)
    row = [str(shape).replace("x", "×")]
    for name in (OURS, *peers):
        row.append(pair(times, name, lambda seconds, name: figure(1000 * seconds[name])))
    row.append(pair(times, TEXTBOOK, lambda seconds, name: figure(seconds[name] / seconds[OURS])))
    row.append(
        pair(times, TORCH, lambda seconds, _: figure(fastest_torch(seconds) / seconds[OURS]))
    )
    return [*row, f"{programs[0].compile_seconds:.1f}", figure(programs[0].peak_bytes / 2**20)]


def pair(times, name, describe):
    return " / ".join(describe(seconds, name) for seconds in times) if name in times[0] else "–"


def fastest_torch(seconds):
    return min(seconds[name] for name in (TORCH, PARTIAL) if name in seconds)


figure = functools.partial(np.format_float_positional, precision=3, fractional=False, trim="-")


def main(_):
    shapes = [crf.Shape.parse(text) for text in SHAPES.value]
    print(f"{timing.device_name()}; jax {jax.__version__}; torch {crf_torch.torch.__version__}")
    for title, measure, peers in (
        ("Marginal loss with gradient", time_losses, (TEXTBOOK, TORCH, PARTIAL)),
        ("Viterbi", time_viterbi, (TEXTBOOK, TORCH)),
    ):
        header = ["Shape", OURS, *peers, "× textbook", "× PyTorch", "Compile s", "MiB"]
        print(f"\n{title}, in ms: {'without constraints / ' * FREE.value}with BIO constraints\n")
        print(f"| {' | '.join(header)} |\n|---|{'--:|' * (len(header) - 1)}")
        for shape in tqdm(shapes, unit="shape", leave=False, disable=None):
            print(f"| {' | '.join(cells(shape, measure, peers))} |", flush=True)


if __name__ == "__main__":
    logging.set_verbosity(logging.WARNING)
    app.run(main)
