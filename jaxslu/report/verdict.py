"""The criterion for every task: better on hypotheses, and no worse on transcripts."""

import numpy as np
from jaxtyping import Float

from jaxslu.report.bootstrap import estimate

Gain = dict[str, float]  # "gain", and "low" and "high", the ends of its 95% interval.


def gain(difference: Float[np.ndarray, " 1+samples"]) -> Gain:
    """From a model's score less its baseline's, on each row of `resampled_sums`."""
    return dict(zip(("gain", "low", "high"), estimate(difference), strict=True))


def robustness(
    clean: Gain | None, heard: Gain | None, margin: float, simulated: bool, vetoed: bool = False
) -> str:
    """`vetoed` says that another score fell, which rules out "more robust"."""
    if (clean and clean["high"] < -margin) or (heard and heard["high"] < 0 and not simulated):
        return "not more robust"
    if not heard or simulated:
        return "needs real hypotheses"
    if clean and heard["low"] > 0 and clean["low"] > -margin and not vetoed:
        return "more robust"
    return "too close to tell"
