"""One answer from a recogniser's n-best list. The constants were chosen on the music dev rows."""

import math
from collections.abc import Sequence

import numpy as np
from jaxtyping import Float, Int

from jaxslu.batches.ragged import offsets_of
from jaxslu.slu.decoding import Tagging

RANK_POWER = 0.5  # The nth hypothesis has the weight n ** -RANK_POWER in the intent.
USUAL_CONFIDENCE = 0.7  # A surer slot speaks for its hypothesis, and a less sure one against.
RANK_COST = 0.2  # Times log n, in the same currency.


def pool(
    logits: Float[np.ndarray, "texts intents"],
    lengths: Int[np.ndarray, " texts"],
    sizes: Int[np.ndarray, " lists"],
) -> Float[np.ndarray, "lists intents"]:
    """Each list's weighted mean over its hypotheses with words. The lists lie end to end."""
    if len(sizes) == len(logits):
        return logits
    starts = offsets_of(sizes)[:-1]
    ranks = np.arange(1, len(logits) + 1) - np.repeat(starts, sizes)
    weights = (ranks**-RANK_POWER * (lengths > 0))[:, None]
    totals = np.add.reduceat(weights, starts)
    return np.add.reduceat(weights * logits, starts) / np.where(totals > 0, totals, 1)


def choose(sentences: Sequence[Sequence[str]], taggings: Sequence[list[Tagging]]) -> int:
    """The hypothesis to take the slots from: an early one, unless a later has surer slots."""

    def merit(at: int) -> tuple[bool, float]:
        slots = sum(confidence - USUAL_CONFIDENCE for *_, confidence in taggings[at][0].spans)
        return bool(sentences[at]), slots - RANK_COST * math.log(at + 1)

    return max(range(len(sentences)), key=merit)
