"""What a study's scores say: the fit of p and w, and what each kind of punctuation costs."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from jaxslu.tasks.bootstrap import Draws, Estimate
from jaxslu.tasks.records import Json, as_json

ALL, PERIOD_COMMA, PERIOD = "All Punct", "Period,Comma", "Period Only"
AUTO, NEURAL = "Auto Period", "Neural"

# A draw is all the rows, or a bootstrap sample of them: the same one in every array.
Curve = Float[np.ndarray, "recognisers draws"]
Cells = dict[str, dict[str, list[Estimate]]]  # By metric, then condition, then recogniser.


class Grid(NamedTuple):
    """The first recogniser is the transcript, and the first condition is the best there can be."""

    wer: Curve
    scores: dict[str, dict[str, Curve]]  # By metric, then by condition.


class Fit[T](NamedTuple):
    p: T
    w: T
    r2: T


class Analysis(NamedTuple):
    """One model's. What is undefined is NaN."""

    scores: Cells
    fits: dict[str, dict[str, Fit[Estimate]]]  # By metric, then by condition.
    costs: dict[str, dict[str, Estimate]]  # By metric, then by what was taken away.


class System(NamedTuple):
    name: str
    simulated: bool
    wer: float


class Results(NamedTuple):
    task: str
    rows: int
    rows_left_out: int
    recognisers: list[System]
    model: Analysis
    baseline: Analysis | None = None
    gains: Cells | None = None

    def to_json(self) -> Json:
        """As in study.json."""
        record = {key: value for key, value in as_json(self).items() if value is not None}
        model = record.pop("model")
        return record | model


def fit(wer: Curve, relative: Curve) -> Fit[Draws]:
    """Least squares for `relative = p * (1 - w * wer)`, and the share of variance it explains."""
    x, y = wer - wer.mean(axis=0), relative - relative.mean(axis=0)
    covariance = (x * y).sum(axis=0)
    slope = _over(covariance, (x * x).sum(axis=0))
    p = relative.mean(axis=0) - slope * wer.mean(axis=0)
    return Fit(p, _over(-slope, p), _over(slope * covariance, (y * y).sum(axis=0)))


def analyse(grid: Grid) -> Analysis:
    def fitted(curve: Curve, best: Curve) -> Fit[Estimate]:
        return Fit(*map(Estimate.of, fit(grid.wer, _over(curve, best[0]))))

    found = Analysis({}, {}, {})
    for metric, curves in grid.scores.items():
        best = next(iter(curves.values()))
        found.scores[metric] = {name: [*map(Estimate.of, curve)] for name, curve in curves.items()}
        found.fits[metric] = {name: fitted(curve, best) for name, curve in curves.items()}
        found.costs[metric] = {name: Estimate.of(cost) for name, cost in _costs(curves).items()}
    return found


def gains(grid: Grid, baseline: Grid) -> Cells:
    return {
        metric: {name: [*map(Estimate.of, own - rival[name])] for name, own in curves.items()}
        for metric, curves in grid.scores.items()
        if (rival := baseline.scores.get(metric))
    }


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
