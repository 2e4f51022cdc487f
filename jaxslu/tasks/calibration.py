"""Makes confidences mean what they say: an answer given 0.8 is right about 8 times in 10."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from jaxslu.tasks.reliability import Outcomes

PRIOR = 2.0  # The pull towards no change, so that a few dev rows, all right, do no harm.
_SUREST = 1e-6  # float32 cannot tell probabilities apart that are nearer to 1 than this.
_FLOOR = 1e-4  # Of a probability, so that a mislabelled row cannot outweigh the rest.
_NUDGE, _MOST_STEPS = 1e-6, 50


class Curve(NamedTuple):
    """A straight line through the log-odds of a probability. The defaults change nothing."""

    slope: float = 1.0
    shift: float = 0.0

    def __call__(self, probability: Any) -> Any:
        """Takes NumPy's arrays and JAX's alike."""
        xp = probability.__array_namespace__()
        probability = xp.clip(probability, _SUREST, 1 - _SUREST)
        log_odds = xp.log(probability) - xp.log1p(-probability)
        return 0.5 + 0.5 * xp.tanh((self.slope * log_odds + self.shift) / 2)

    @classmethod
    def fit(cls, outcomes: Outcomes) -> "Curve":
        def curve(x: np.ndarray) -> "Curve":
            return cls(math.exp(x[0]), float(x[1]))

        best = curve(likeliest(2, lambda x: curve(x)(outcomes.confidences), outcomes.hits))
        return cls(*(round(value, 4) for value in best))

    @classmethod
    def of(cls, kind: str, calibration: Mapping[str, float]) -> "Curve":
        """That for one kind of label, from the "calibration" of a saved spec."""
        return cls(calibration.get(f"{kind}_slope", 1.0), calibration.get(f"{kind}_shift", 0.0))

    def to_json(self, kind: str) -> dict[str, float]:
        return {f"{kind}_slope": self.slope, f"{kind}_shift": self.shift}


def likeliest(
    size: int,
    confidences: Callable[[Float[np.ndarray, " size"]], Float[np.ndarray, " answers"]],
    hits: Bool[np.ndarray, " answers"],
) -> Float[np.ndarray, " size"]:
    """The numbers that make the hits and misses likeliest. Zeros must change nothing.

    By Fisher scoring, which is done sooner than SciPy's optimisers are imported.
    """

    def loss(x: np.ndarray) -> float:
        sure = confidences(x)
        return PRIOR * x @ x - np.log(np.where(hits, sure, 1 - sure) + _FLOOR).sum()

    x, nudges = np.zeros(size), _NUDGE * np.eye(size)
    for _ in range(_MOST_STEPS):
        sure, now = confidences(x), loss(x)
        slopes = np.array([confidences(x + nudge) - sure for nudge in nudges]) / _NUDGE
        pulls = np.where(hits, 1 / (sure + _FLOOR), 1 / (sure - 1 - _FLOOR))
        gradient = 2 * PRIOR * x - slopes @ pulls
        information = 2 * PRIOR * np.eye(size) + slopes / (sure * (1 - sure) + _FLOOR) @ slopes.T
        step = np.linalg.solve(information, gradient)
        tries = (np.clip(x - step / 2**halvings, -3, 3) for halvings in range(10))
        if (better := next((own for own in tries if loss(own) < now - 1e-4), None)) is None:
            break
        x = better
    return x
