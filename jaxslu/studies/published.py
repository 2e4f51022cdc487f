"""The published results: BBN's SERIF extractor on 946 ACE news articles."""

import numpy as np

from jaxslu.studies.findings import ALL, AUTO, PERIOD, PERIOD_COMMA, Curve, Grid

_WERS = [0, 7.6, 10.8, 17.7, 24.1]
_SCORES: dict[str, dict[str, list[float]]] = {
    "evs": {
        ALL: [59.7, 49.3, 46.9, 39.1, 31.0],
        PERIOD_COMMA: [58.9, 48.5, 46.0, 38.0, 30.2],
        PERIOD: [53.4, np.nan, 41.5, np.nan, np.nan],
        AUTO: [51.7, 42.7, 40.5, 33.9, 26.1],
    },
    "rvs": {
        ALL: [27.3, 22.9, 22.0, 17.8, 15.2],
        PERIOD_COMMA: [25.9, 21.4, 20.5, 16.6, 14.4],
        PERIOD: [21.3, np.nan, 17.7, np.nan, np.nan],
        AUTO: [19.9, 17.8, 17.4, 14.3, 11.8],
    },
}


def _curve(percentages: list[float]) -> Curve:
    """With no documents to draw from, the one sample repeats the value."""
    return np.transpose([percentages, percentages]) / 100


PUBLISHED = Grid(
    _curve(_WERS),
    {key: {name: _curve(row) for name, row in rows.items()} for key, rows in _SCORES.items()},
)
