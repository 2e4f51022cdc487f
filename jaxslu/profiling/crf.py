"""Times the CRF's loss with its gradient, Viterbi and marginals on seeded random inputs."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from tqdm import tqdm

from jaxslu import crf
from jaxslu.errors import UserError
from jaxslu.profiling import timing
from jaxslu.report import Table

MAX_NUMBERS = 2**28  # In the emissions or the transitions: 1 GiB, and some 20 in scratch space.
UNKNOWN_SHARE = 0.2


class Shape(NamedTuple):
    batch: int
    time: int
    tags: int

    @classmethod
    def parse(cls, text: str) -> "Shape":
        sizes = re.fullmatch(r"(\d{1,10})[x×](\d{1,10})[x×](\d{1,10})", text.strip().lower())
        if not sizes or 0 in (shape := cls(*map(int, sizes.groups()))):
            raise UserError(f"--shapes: {text!r} is not BATCHxTIMExTAGS, such as 32x16x128")
        if max(shape.tokens, shape.tags) * shape.tags > MAX_NUMBERS:
            raise UserError(f"--shapes: {text} needs over {MAX_NUMBERS:,} scores; make it smaller")
        return shape

    @property
    def tokens(self) -> int:
        """Padding included: it costs as much as any other step."""
        return self.batch * self.time

    def __str__(self) -> str:
        return "x".join(map(str, self))


class Scores(NamedTuple):
    emissions: Any
    transitions: Any
    start: Any
    end: Any


class Inputs(NamedTuple):
    scores: Scores
    allowed: Any  # One tag at most steps, and all of them at the rest.
    lengths: Any  # From half of the time axis to all of it.


def random_inputs(shape: Shape, bio: bool) -> Inputs:
    """Tag 0 is O; then come the B and I tags of each type. The labels keep to BIO's rules."""
    rng = np.random.default_rng(0)
    batch, time, tags = shape
    rules = crf.bio_constraints(["O", *(f"{'BI'[n % 2]}-{n // 2}" for n in range(tags - 1))])
    shared = [
        rng.standard_normal(rule.shape, np.float32) / 2 + (rule if bio else 0) for rule in rules
    ]
    labels = rng.integers(tags, size=(batch, time))
    for step in range(time):
        follows = rules.transitions[labels[:, step - 1]] if step else rules.start[None]
        is_forbidden = np.take_along_axis(follows, labels[:, step, None], 1)[:, 0] < 0
        labels[:, step] -= is_forbidden  # An I tag out of place becomes its B tag.
    allowed = (labels[..., None] == np.arange(tags)) | (
        rng.random((batch, time, 1)) < UNKNOWN_SHARE
    )
    lengths = rng.integers((time + 1) // 2, time + 1, batch, np.int32)
    lengths[0] = time
    return Inputs(Scores(2 * rng.standard_normal(shape, np.float32), *shared), allowed, lengths)


def loss_and_gradient(inputs: Inputs) -> tuple[jax.Array, Scores]:
    def loss(scores: Scores) -> jax.Array:
        return _call(crf.marginal_nll, scores, inputs.allowed, inputs.lengths).sum()

    return jax.value_and_grad(loss)(inputs.scores)


def viterbi(inputs: Inputs) -> crf.Path:
    return _call(crf.viterbi, inputs.scores, inputs.lengths)


def marginals(inputs: Inputs) -> jax.Array:
    return _call(crf.marginals, inputs.scores, inputs.lengths)


def _call(function: Callable[..., Any], scores: Scores, *more: Any) -> Any:
    return function(scores.emissions, scores.transitions, *more, start=scores.start, end=scores.end)


# Each with its tags x tags products a token. The loss has two partitions, each with a forward
# product, a backward one and one for the gradient. Viterbi's adds and compares instead.
OPERATIONS: dict[str, tuple[Callable[[Inputs], Any], int]] = {
    "loss+gradient": (loss_and_gradient, 6),
    "viterbi": (viterbi, 1),
    "marginals": (marginals, 2),
}


class Result(NamedTuple):
    operation: str
    shape: str
    seconds: float
    tokens_per_second: float
    compile_seconds: float
    peak_bytes: int
    matmul_share: float  # Its arithmetic a second, over that of a large matrix product.


class Report(NamedTuple):
    device: str
    matmul_flops_per_second: float
    results: list[Result]

    def to_json(self) -> dict[str, Any]:
        return {**self._asdict(), "results": [result._asdict() for result in self.results]}

    def to_table(self) -> Table:
        header = "operation", "batch x time x tags", "ms", "tokens/s", "compile s", "peak MiB"
        rows = [
            [
                result.operation,
                result.shape,
                f"{1000 * result.seconds:.3f}",
                f"{result.tokens_per_second:,.0f}",
                f"{result.compile_seconds:.1f}",
                f"{result.peak_bytes / 2**20:.1f}",
                f"{result.matmul_share:.0%}",
            ]
            for result in self.results
        ]
        rate = f"A large float32 matrix product ran at {self.matmul_flops_per_second / 1e9:,.0f}"
        notes = [f"{rate} GFLOP/s. Tokens include padding."]
        return Table(f"CRF on {self.device}", [*header, "of matmul rate"], rows, notes, labels=2)


def profile(shapes: Sequence[Shape], bio: bool, budget: float, trace_folder: str | None) -> Report:
    """Times each operation on each shape for `budget` seconds; then traces one call of each."""
    rate, results, programs = timing.matmul_rate(budget=budget), [], {}
    for shape in tqdm(shapes, unit="shape", leave=False, disable=None):
        inputs = jax.device_put(random_inputs(shape, bio))
        for name, (function, products) in OPERATIONS.items():
            program = timing.compile_program(function, inputs)
            program.run()
            seconds = timing.seconds_per_call(program.run, budget)
            speed = shape.tokens / seconds
            share = speed * products * 2 * shape.tags**2 / rate
            costs = program.compile_seconds, program.peak_bytes
            results.append(Result(name, str(shape), seconds, speed, *costs, share))
            if trace_folder:
                programs[f"{name} {shape}"] = program
    if trace_folder:
        with timing.trace(trace_folder):
            for name, program in programs.items():
                with jax.profiler.TraceAnnotation(name):
                    program.run()
    return Report(timing.device_name(), rate, results)
