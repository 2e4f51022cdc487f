"""95% intervals for any score that is a function of counts summed over rows."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

SAMPLES = 2000
# More groups than this are pooled at random, which leaves the spread of their sums as it is.
MOST_GROUPS = 10_000

Draws = Float[np.ndarray, " 1+samples"]  # A score on all the rows, then on each sample of them.


class Estimate(NamedTuple):
    value: float
    low: float | None  # None where there was nothing to resample.
    high: float | None

    @classmethod
    def of(cls, draws: Draws) -> "Estimate":
        if len(draws) == 1:
            return cls(float(draws[0]), None, None)
        low, high = np.quantile(draws[1:], [0.025, 0.975])
        return cls(float(draws[0]), float(low), float(high))

    def is_above(self, limit: float) -> bool:
        """Whether there is an interval, and all of it lies above `limit`."""
        return self.low is not None and self.low > limit

    def is_below(self, limit: float) -> bool:
        return self.high is not None and self.high < limit


def resampled_sums(
    counts: Float[np.ndarray, "rows counts"], groups: Sequence[Hashable]
) -> Float[np.ndarray, "1+samples counts"]:
    """The sums over all rows, then over each bootstrap sample of whole `groups`.

    The samples depend only on the groups, so two systems' sums on the same rows are paired.
    A lone group has no samples: each would be itself, and claim a certain score.
    """
    seen: dict[Hashable, int] = {}
    numbers = np.array([seen.setdefault(group, len(seen)) for group in groups])
    rng, size = np.random.default_rng(0), min(len(seen), MOST_GROUPS)
    if len(seen) > size:
        numbers = rng.permutation(len(seen))[numbers] % size
    sums = np.stack([np.bincount(numbers, column) for column in counts.T], axis=1)
    samples = SAMPLES if size > 1 else 0
    drawn = (np.bincount(rng.integers(size, size=size), None, size) for _ in range(samples))
    return np.array([sums.sum(axis=0), *(times @ sums for times in drawn)])
