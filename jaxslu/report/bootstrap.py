"""95% intervals for any score that is a function of counts summed over rows."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

SAMPLES = 2000


class Estimate(NamedTuple):
    value: float
    low: float | None  # None where there was nothing to resample.
    high: float | None


def resampled_sums(
    counts: Float[np.ndarray, "rows counts"], groups: Sequence[Hashable] | None = None
) -> Float[np.ndarray, "1+samples counts"]:
    """The sums over all rows, then over each bootstrap sample of rows, or of whole `groups`.

    The samples depend only on the groups, so two systems' sums on the same rows are paired.
    A lone row or group has no samples: each would be itself, and claim a certain score.
    """
    if groups is not None:
        seen: dict[Hashable, int] = {}
        numbers = [seen.setdefault(group, len(seen)) for group in groups]
        counts = np.stack([np.bincount(numbers, column) for column in counts.T], axis=1)
    rng, size = np.random.default_rng(0), len(counts)
    samples = SAMPLES if size > 1 else 0
    drawn = (np.bincount(rng.integers(size, size=size), None, size) for _ in range(samples))
    return np.array([counts.sum(axis=0), *(times @ counts for times in drawn)])


def estimate(scores: Float[np.ndarray, " 1+samples"]) -> Estimate:
    """A score that was computed from each row of `resampled_sums`, with its interval."""
    if len(scores) == 1:
        return Estimate(float(scores[0]), None, None)
    low, high = np.quantile(scores[1:], [0.025, 0.975])
    return Estimate(float(scores[0]), float(low), float(high))
