"""What a study's scores say: the fit of p and w, and what each kind of punctuation costs."""

import math
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float

from jaxslu.report.bootstrap import estimate

ALL, PERIOD_COMMA, PERIOD = "All Punct", "Period,Comma", "Period Only"
AUTO, NEURAL = "Auto Period", "Neural"

# A draw is all the rows, or a bootstrap sample of them: the same one in every array.
Curve = Float[np.ndarray, "recognisers draws"]
Draws = Float[np.ndarray, " draws"]


class Grid(NamedTuple):
    """The first recogniser is the transcript, and the first condition is the best there can be."""

    wer: Curve
    scores: dict[str, dict[str, Curve]]  # By metric, then by condition.


def fit(wer: Curve, relative: Curve) -> dict[str, Draws]:
    """Least squares for `relative = p * (1 - w * wer)`, and the share of variance it explains."""
    x, y = wer - wer.mean(axis=0), relative - relative.mean(axis=0)
    covariance = (x * y).sum(axis=0)
    slope = _over(covariance, (x * x).sum(axis=0))
    p = relative.mean(axis=0) - slope * wer.mean(axis=0)
    return {"p": p, "w": _over(-slope, p), "r2": _over(slope * covariance, (y * y).sum(axis=0))}


def analyse(grid: Grid) -> dict[str, Any]:
    """Scores, fits and costs by metric. Each number is `{"value", "low", "high"}`."""
    fits = {}
    for metric, curves in grid.scores.items():
        best = next(iter(curves.values()))[0]
        fits[metric] = {name: fit(grid.wer, _over(curve, best)) for name, curve in curves.items()}
    costs = {metric: _costs(curves) for metric, curves in grid.scores.items()}
    return estimates({"scores": grid.scores, "fits": fits, "costs": costs})


def gains(grid: Grid, baseline: Grid) -> dict[str, Any]:
    return {
        metric: {
            name: estimates(own - baseline.scores[metric][name]) for name, own in curves.items()
        }
        for metric, curves in grid.scores.items()
        if metric in baseline.scores
    }


def estimates(tree: Any) -> Any:
    """Draws become a value with its interval, where None stands for undefined."""
    if isinstance(tree, dict):
        return {key: estimates(branch) for key, branch in tree.items()}
    if tree.ndim > 1:
        return list(map(estimates, tree))
    found = estimate(tree)._asdict()
    return {key: None if x is None or math.isnan(x) else x for key, x in found.items()}


def _costs(curves: dict[str, Curve]) -> dict[str, Draws]:
    """Shares of a score, summed over the recognisers that have both conditions."""

    def ratio(above: Curve, below: Curve) -> Draws:
        known = ~np.isnan(above + below)
        return _over(above.sum(axis=0, where=known), below.sum(axis=0, where=known))

    steps = {"other_marks": (ALL, PERIOD_COMMA), "commas": (PERIOD_COMMA, PERIOD)}
    steps["boundaries"] = (PERIOD, AUTO)
    costs = {
        name: 1 - ratio(curves[after], curves[before])
        for name, (before, after) in steps.items()
        if {before, after} <= curves.keys()
    }
    if AUTO in curves and NEURAL in curves:
        share = ratio(curves[NEURAL] - curves[AUTO], curves[ALL] - curves[AUTO])
        # A share of a loss that may be no loss at all can be any number.
        costs["won_back"] = np.where(np.isnan(share).any(), np.nan, share)
    return costs


def _over(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    """A share of nothing, or of a negative score, has no meaning."""
    return above / np.where(below > 1e-12, below, np.nan)
