"""Simulated recognition errors in long texts."""

import random
from collections.abc import Iterator, Sequence

from jaxslu.asr.simulator import Simulator

SPAN = 50  # Words that the simulator takes for one utterance: a pause need not end a sentence.
_SPANS_TO_LEARN_FROM = 20_000


class Mishearing:
    """Corrupts spoken words at the rate `wer`, as measured on `texts`."""

    def __init__(
        self, texts: Sequence[list[str]], wer: float, language: str, seed: int = 0
    ) -> None:
        self._rng = random.Random(seed)
        spans = [forms[at : at + SPAN] for forms in texts for at in range(0, len(forms), SPAN)]
        sample = self._rng.sample(spans, min(len(spans), _SPANS_TO_LEARN_FROM))
        self._simulator = Simulator(sample, wer, language=language)

    def spans(self, forms: list[str]) -> Iterator[tuple[slice, list[str]]]:
        """Each span of the words, and what was heard of it."""
        for start in range(0, len(forms), SPAN):
            span = slice(start, start + SPAN)
            yield span, self._simulator.corrupt(forms[span], self._rng)
