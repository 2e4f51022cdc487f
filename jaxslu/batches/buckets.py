"""Training batches' shapes: each one costs a compilation, and each one fewer costs padding."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Int

MOST_BUCKETS = 8
LEAST_BUDGET = 4096  # Positions that any batch may have, however short the usual row is.
STEP_COST = 64  # The optimizer takes as long as this many positions do.


class Shape(NamedTuple):
    rows: int
    width: int


def choose_shapes(
    lengths: Int[np.ndarray, " items"], passes: float, batch_size: int, compile_cost: float
) -> tuple[Shape, ...]:
    """The shapes that cost least over `passes` through the data, narrowest first.

    `compile_cost` is how many positions could be trained while one shape compiles. A batch has at
    most twice the positions of `batch_size` usual rows, so long rows come in smaller batches.
    """
    sizes, counts = np.unique(lengths, return_counts=True)
    below = np.concatenate([[0], np.cumsum(counts)])
    budget = max(int(2 * batch_size * lengths.mean()), LEAST_BUDGET)
    most = np.minimum(np.maximum(budget // sizes // 2 * 2, 2), batch_size)

    # Each [i, j] is of the bucket that holds sizes i to j. Even rows can hold pairs.
    items = np.maximum(below[None, 1:] - below[:-1, None], 1)
    batches = -(-items // most)
    rows = np.minimum(2 * -(-items // (2 * batches)), most)
    # Rows that are short enough for a full batch never share a smaller one.
    is_full = most == batch_size
    is_allowed = np.tri(len(sizes), dtype=bool).T & (is_full[:, None] == is_full)
    cost = np.where(is_allowed, passes * batches * (rows * sizes + STEP_COST), np.inf)

    # cheapest[j] covers sizes up to j with the buckets so far, and buckets[j] is how.
    cheapest, buckets = cost[0], [[(0, j)] for j in range(len(sizes))]
    for _ in range(MOST_BUCKETS - 1):
        options = np.vstack([cost[:1], cheapest[:-1, None] + cost[1:] + compile_cost])
        cheapest, starts = options.min(axis=0), options.argmin(axis=0).tolist()
        buckets = [[*(buckets[i - 1] if i else []), (i, j)] for j, i in enumerate(starts)]
    return tuple(Shape(int(rows[i, j]), int(sizes[j])) for i, j in buckets[-1])
