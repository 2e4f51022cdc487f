"""Makes confidences mean what they say: an answer given 0.8 is right about 8 times in 10."""

from typing import Any, NamedTuple

_SUREST = 1e-6  # float32 cannot tell probabilities apart that are nearer to 1 than this.
_USUAL_LENGTH = 6


class Calibration(NamedTuple):
    """The defaults change nothing. The methods take NumPy's arrays and JAX's alike.

    One temperature cannot serve transcripts and hypotheses both, and nothing says which a text is.
    A word that no training transcript had is a sign of errors, or of a request out of scope.
    """

    temperature: float = 1.0  # Divides the intent logits of a text of the usual length.
    length_power: float = 0.0  # The head sums over words, so logits grow with their number.
    novel_factor: float = 1.0  # Multiplies the temperature of a text with a novel word.
    slot_slope: float = 1.0  # A straight line through the log-odds of a span's posterior.
    slot_shift: float = 0.0

    def intent_logits(self, logits: Any, lengths: Any, novel: Any) -> Any:
        """`logits` is [texts, intents]; the others are [texts]."""
        xp = logits.__array_namespace__()
        stretch = (xp.maximum(lengths, 1) / _USUAL_LENGTH) ** self.length_power
        return (
            logits / (self.temperature * stretch * xp.where(novel, self.novel_factor, 1))[:, None]
        )

    def slot_confidence(self, posterior: Any) -> Any:
        xp = posterior.__array_namespace__()
        posterior = xp.clip(posterior, _SUREST, 1 - _SUREST)
        log_odds = xp.log(posterior) - xp.log1p(-posterior)
        return 0.5 + 0.5 * xp.tanh((self.slot_slope * log_odds + self.slot_shift) / 2)


def softmax(logits: Any) -> Any:
    odds = logits.__array_namespace__().exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)
