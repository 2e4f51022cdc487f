"""The best one-to-one mapping between two sets, in which anything may stay unmapped."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

Pair = tuple[int, int]


def best_mapping(gains: Mapping[Pair, float]) -> list[Pair]:
    """The pairs with the largest total gain, no two of which share a left or a right item."""
    useful = [pair for pair, gain in gains.items() if gain > 0]
    if len(useful) < 2:
        return useful
    lefts, rights = (Counter(side) for side in zip(*useful, strict=True))
    unrivalled: list[Pair] = []
    contested: list[Pair] = []
    for left, right in useful:
        (unrivalled if lefts[left] == rights[right] == 1 else contested).append((left, right))
    return unrivalled + _solve(contested, gains) if contested else unrivalled


def _solve(pairs: list[Pair], gains: Mapping[Pair, float]) -> list[Pair]:
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    (lefts, rows), (rights, columns) = (
        np.unique(side, return_inverse=True) for side in np.transpose(pairs)
    )
    # The solver maps every row, so each gets a column of its own that stands for "unmapped".
    # It takes a zero for a missing pair, so everything is raised by one.
    own = np.arange(len(lefts))
    weights = np.append([gains[pair] for pair in pairs], np.zeros(len(own))) + 1
    places = np.append(rows, own), np.append(columns, own + len(rights))
    rows, columns = min_weight_full_bipartite_matching(csr_array((weights, places)), maximize=True)
    mapped = columns < len(rights)
    return list(zip(lefts[rows[mapped]].tolist(), rights[columns[mapped]].tolist(), strict=True))
