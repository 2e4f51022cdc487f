"""From logits and posteriors to confidences."""

import math
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from jaxslu.tasks.calibration import Curve, likeliest

_USUAL_LENGTH = 6


class Calibration(NamedTuple):
    """The defaults change nothing. The methods take NumPy's arrays and JAX's alike.

    One temperature cannot serve transcripts and hypotheses both, and nothing says which a text is.
    A word that no training transcript had is a sign of errors, or of a request out of scope.
    """

    temperature: float = 1.0  # Divides the intent logits of a text of the usual length.
    length_power: float = 0.0  # The head sums over words, so logits grow with their number.
    novel_factor: float = 1.0  # Multiplies the temperature of a text with a novel word.
    slot_slope: float = 1.0  # The `Curve` of a span's posterior.
    slot_shift: float = 0.0
    # A blended model has these in place of the temperature: each part's weight among intents,
    linear_weight: float = 1.0
    network_weight: float = 0.0
    linear_scope: float = 1.0  # that of its top logit in the log-odds of having any intent,
    network_scope: float = 0.0
    scope_shift: float = 0.0  # and their constant.
    threshold: float | None = None  # A request with less confidence is out of scope.

    def blended_logits(self, network: Any, linear: Any) -> Any:
        """Both are [texts, intents]. A last column is added, for none of them."""
        xp = network.__array_namespace__()
        logits = self.linear_weight * linear + self.network_weight * network
        scope = self.linear_scope * linear.max(axis=1) + self.network_scope * network.max(axis=1)
        logits = logits - logits.max(axis=1, keepdims=True)
        none = xp.log(xp.exp(logits).sum(axis=1)) - scope - self.scope_shift
        return xp.concat([logits, none[:, None]], axis=1)

    def intent_logits(self, logits: Any, lengths: Any, novel: Any) -> Any:
        """`logits` is [texts, intents]; the others are [texts]."""
        xp = logits.__array_namespace__()
        stretch = (xp.maximum(lengths, 1) / _USUAL_LENGTH) ** self.length_power
        temperatures = self.temperature * stretch * xp.where(novel, self.novel_factor, 1)
        return logits / temperatures[:, None]

    def slot_confidence(self, posterior: Any) -> Any:
        return Curve(self.slot_slope, self.slot_shift)(posterior)

    @classmethod
    def fit(
        cls,
        logits: Float[np.ndarray, "texts intents"],
        lengths: Int[np.ndarray, " texts"],
        novel: Bool[np.ndarray, " texts"],
        hits: Bool[np.ndarray, " texts"],
    ) -> "Calibration":
        """The temperature alone."""

        def of(x: np.ndarray) -> Calibration:
            return cls(math.exp(x[0]), float(x[1]), math.exp(x[2]))

        def confidences(x: np.ndarray) -> np.ndarray:
            return softmax(of(x).intent_logits(logits, lengths, novel)).max(axis=1)

        return of(likeliest(3, confidences, hits))


def softmax(logits: Any) -> Any:
    odds = logits.__array_namespace__().exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)
