"""Do confidences mean what they say? Expected calibration error, and the report's figures."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from jaxslu.report.blocks import Plot, Series, Table

BINS = 10  # Of equal width.
FEWEST_PLOTTED = 10  # A bin with fewer answers shows only noise.
THRESHOLDS = (0.5, 0.7, 0.8, 0.9, 0.95)


class Outcomes(NamedTuple):
    """How sure each answer was, and whether it was right."""

    confidences: Float[np.ndarray, " answers"]
    hits: Bool[np.ndarray, " answers"]

    @classmethod
    def of(cls, pairs: list[tuple[float | None, bool]]) -> "Outcomes | None":
        """None if there are no answers, or if they came without confidences."""
        confidences, hits = np.array(pairs, float).reshape(-1, 2).T
        return cls(confidences, hits > 0) if pairs and np.isfinite(confidences).all() else None

    def binned(self) -> tuple[np.ndarray, ...]:
        """Each bin's answers, their summed confidence, and their hits."""
        bins = np.minimum((self.confidences * BINS).astype(int), BINS - 1)
        return tuple(np.bincount(bins, weights, BINS) for weights in (None, *self))

    def ece(self) -> float:
        counts, expected, hits = self.binned()
        return float(np.abs(expected - hits).sum() / counts.sum())


def reliability_plot(kind: str, views: Mapping[str, Outcomes]) -> Plot:
    series = []
    for name, outcomes in views.items():
        counts, *sums = outcomes.binned()
        shown = counts >= FEWEST_PLOTTED
        series.append(Series(name, *((100 * x[shown] / counts[shown]).tolist() for x in sums)))
    series.append(Series("perfectly calibrated", [0, 100], [0, 100], points=False))
    errors = ", ".join(f"{outcomes.ece():.3f} on {name}" for name, outcomes in views.items())
    note = f"Expected calibration error: {errors}. A point has at least {FEWEST_PLOTTED} answers."
    return Plot(f"Reliability of {kind} confidence", "confidence, %", "right, %", series, [note])


def threshold_table(kind: str, views: Mapping[str, Outcomes]) -> Table:
    """What a threshold, such as that of `predict --threshold`, would keep of these answers."""
    rows = []
    for threshold in THRESHOLDS:
        rows.append([f"{threshold:g}"])
        for confidences, hits in views.values():
            kept = confidences >= threshold
            right = f"{100 * hits[kept].mean():.1f}" if kept.any() else "-"
            rows[-1] += [f"{100 * kept.mean():.1f}", right]
    header = ["threshold", *(f"{name}: {cell}" for name in views for cell in ("kept", "right"))]
    return Table(f"{kind.title()}s at or above a confidence threshold, %", header, rows)
