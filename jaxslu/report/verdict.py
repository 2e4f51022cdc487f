"""The criterion for every task: better on hypotheses, and no worse on transcripts."""

from typing import Any

import numpy as np
from jaxtyping import Float

from jaxslu.report.bootstrap import estimate

Gain = dict[str, Any]  # "gain", and "low" and "high": the ends of its 95% interval, or None.


def gain(difference: Float[np.ndarray, " 1+samples"]) -> Gain:
    """From a model's score less its baseline's, on each row of `resampled_sums`."""
    return dict(zip(("gain", "low", "high"), estimate(difference), strict=True))


def robustness(
    clean: Gain | None, heard: Gain | None, margin: float, simulated: bool, vetoed: bool = False
) -> str:
    """`vetoed` says that another score fell, which rules out "more robust"."""
    if is_below(clean, -margin) or (is_below(heard, 0) and not simulated):
        return "not more robust"
    if not heard or simulated:
        return "needs real hypotheses"
    if None in (heard["low"], (clean or heard)["low"]):
        return "needs more rows"
    if clean and heard["low"] > 0 and clean["low"] > -margin and not vetoed:
        return "more robust"
    return "too close to tell"


def is_below(change: Gain | None, limit: float) -> bool:
    """Whether there is an interval, and all of it lies below `limit`."""
    return change is not None and change["high"] is not None and change["high"] < limit
