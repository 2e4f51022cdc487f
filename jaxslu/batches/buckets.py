"""Length buckets: each one costs a compilation, and each one fewer costs padding."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Int

MOST_BUCKETS = 12
SAMPLED_BATCHES = 50  # To estimate how many distinct words a batch needs room for.


class Plan(NamedTuple):
    """One epoch's batches in order. Only the longest items' batch may be short."""

    items: list[Int[np.ndarray, " batch"]]
    widths: Int[np.ndarray, " steps"]


def choose_widths(
    lengths: Int[np.ndarray, " items"], passes: int, batch_size: int, compile_cost: int
) -> Int[np.ndarray, " buckets"]:
    """The bucket widths that cost least over `passes` through the data.

    `compile_cost` is how many words could be trained in the time that one shape takes to compile.
    """
    sizes, counts = np.unique(lengths, return_counts=True)
    below = np.concatenate([[0], np.cumsum(counts)])
    # cost[i, j]: padded words when sizes i to j share a bucket, which is at least one batch.
    items = np.maximum(below[None, 1:] - below[:-1, None], batch_size)
    cost = np.where(np.tri(len(sizes), dtype=bool).T, items * sizes * passes, np.inf)

    # cheapest[j] covers sizes up to j with the buckets so far, and ends[j] is how.
    cheapest, ends = cost[0], [[j] for j in range(len(sizes))]
    for _ in range(MOST_BUCKETS - 1):
        options = np.vstack([cost[:1], cheapest[:-1, None] + cost[1:] + compile_cost])
        cheapest, starts = options.min(axis=0), options.argmin(axis=0)
        ends = [[*(ends[i - 1] if i else []), j] for j, i in enumerate(starts)]
    return sizes[ends[-1]]


def plan_epoch(
    lengths: Int[np.ndarray, " items"],
    widths: Int[np.ndarray, " buckets"],
    batch_size: int,
    epoch: int,
    rng: np.random.Generator,
) -> Plan:
    """Every item once, in random company from its own bucket."""
    buckets = np.searchsorted(widths, lengths).astype(np.uint8)
    order = rng.permutation(len(lengths))
    order = order[np.argsort(buckets[order], kind="stable")]
    # Without the seed, so that runs which train together need the same shape at each step.
    starts = np.random.default_rng(epoch).permutation(np.arange(0, len(order), batch_size))
    items = [order[start : start + batch_size] for start in starts]
    return Plan(items, widths[buckets[[batch[-1] for batch in items]]])


def choose_room(counts: Sequence[int], most: int) -> int:
    """Room for the distinct words of nearly every batch, from their counts in some batches."""
    # A small bucket gives the same batch each time, but its hypotheses change with the epoch.
    spread = max(float(np.std(counts)), math.sqrt(max(counts)) / 2)
    room = max(float(np.mean(counts)) + 4 * spread, *counts)
    return min(8 * math.ceil(room / 8), most)
