"""How many batches of each shape an epoch has, and which rows go in them.

The plan follows from the data and not from the seed, so every epoch has the same steps, and runs
that train together need the same shape at each of them.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from jaxtyping import Int

from jaxslu.batches.buckets import Shape

NOTHING = -1  # In place of a sequence: an empty row of a batch.
TRIAL_DRAWS = 8
SAMPLED_BATCHES = 50  # To estimate how many distinct words a batch needs room for.

# An epoch's sequences, always equally many. Those of one item stay side by side in a batch.
Draw = Callable[[np.random.Generator], Int[np.ndarray, "items sequences"]]
Dealt = list[Int[np.ndarray, "batches rows"]]  # The sequences of each shape's batches.


class Plan(NamedTuple):
    shapes: tuple[Shape, ...]  # Narrowest first.
    counts: tuple[int, ...]  # Each shape's batches in an epoch.

    @property
    def steps(self) -> int:
        return sum(self.counts)

    def order(self, epoch: int) -> Int[np.ndarray, " steps"]:
        """The number of each step's shape."""
        shapes = np.repeat(np.arange(len(self.counts), dtype=np.int32), self.counts)
        return np.random.default_rng(epoch).permutation(shapes)

    def deal(
        self, draw: Draw, widths: Int[np.ndarray, " sequences"], rng: np.random.Generator
    ) -> Dealt:
        """Each item of a draw once, in random company from its own bucket.

        The next longest items fill a bucket's last batch. A draw with more long items than the
        plan has room for, which is rare, is made again.
        """
        while True:
            items = draw(rng)
            buckets = _buckets(self.shapes, widths, items)
            order = rng.permutation(len(items))
            order = order[np.argsort(-buckets[order], kind="stable")]
            sizes = [count * shape.rows for shape, count in zip(*self, strict=True)][::-1]
            ends = np.cumsum(sizes)
            if (items.shape[1] * _at_least(buckets, len(sizes))[::-1] <= ends).all():
                break
        sequences = np.full(ends[-1], NOTHING)
        sequences[: items.size] = items[order].ravel()
        parts = zip(np.split(sequences, ends[:-1])[::-1], self.shapes, strict=True)
        return [part.reshape(-1, shape.rows) for part, shape in parts]


def make_plan(
    shapes: tuple[Shape, ...], draw: Draw, widths: Int[np.ndarray, " sequences"], longest: int
) -> Plan:
    """`widths` is what each sequence needs, and `longest` the most that any draw can need."""
    rng, needed = np.random.default_rng(0), np.zeros(len(shapes), int)
    for _ in range(TRIAL_DRAWS):
        items = draw(rng)
        needed = np.maximum(needed, _at_least(_buckets(shapes, widths, items), len(shapes)))
    needed = np.maximum(needed, [longest > 0, *(longest > shape.width for shape in shapes[:-1])])
    counts, placed = [], 0
    for shape, rows in zip(shapes[::-1], items.shape[1] * needed[::-1], strict=True):
        counts.append(max(math.ceil((rows - placed) / shape.rows), 0))
        placed += counts[-1] * shape.rows
    return Plan(shapes, tuple(counts[::-1]))


def _buckets(
    shapes: tuple[Shape, ...], widths: np.ndarray, items: np.ndarray
) -> Int[np.ndarray, " items"]:
    by_width = np.searchsorted([shape.width for shape in shapes], range(shapes[-1].width + 1))
    return by_width.astype(np.int8)[widths[items.T].max(axis=0)]


def _at_least(buckets: Int[np.ndarray, " items"], count: int) -> Int[np.ndarray, " buckets"]:
    """How many items need each bucket or a wider one."""
    return np.bincount(buckets, minlength=count)[::-1].cumsum()[::-1]
