"""95% intervals for any score that is a function of counts summed over rows."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

SAMPLES = 2000


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def resampled_sums(
    counts: Float[np.ndarray, "rows counts"], groups: Sequence[Hashable] | None = None
) -> Float[np.ndarray, "1+samples counts"]:
    """The sums over all rows, then over each bootstrap sample of rows, or of whole `groups`.

    The samples depend only on the groups, so two systems' sums on the same rows are paired.
    """
    if groups is not None:
        seen: dict[Hashable, int] = {}
        numbers = [seen.setdefault(group, len(seen)) for group in groups]
        counts = np.stack([np.bincount(numbers, column) for column in counts.T], axis=1)
    rng, size = np.random.default_rng(0), len(counts)
    drawn = (np.bincount(rng.integers(size, size=size), None, size) for _ in range(SAMPLES))
    return np.array([counts.sum(axis=0), *(times @ counts for times in drawn)])


def estimate(scores: Float[np.ndarray, " 1+samples"]) -> Estimate:
    """A score that was computed from each row of `resampled_sums`, with its interval."""
    low, high = np.quantile(scores[1:], [0.025, 0.975])
    return Estimate(float(scores[0]), float(low), float(high))
