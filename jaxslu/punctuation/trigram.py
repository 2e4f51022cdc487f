"""The study's detector: a language model in which the sentence boundary is a hidden token."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float, Int

from jaxslu.data.vocabulary import Vocabulary
from jaxslu.punctuation import ngram
from jaxslu.punctuation.labels import NONE, PERIOD, Labels, Settled, Stretch

# A trigram sees two tokens back, so after a word only the last boundary's place matters.
_JUST_NOW, _ONE_BACK, _EARLIER = range(3)
_START = (0.0, -math.inf, -math.inf)


class Trigram(NamedTuple):
    """Token 0 is any unknown word, and the one after the last word is the boundary."""

    words: Vocabulary
    language_model: ngram.LanguageModel

    def weights(self) -> dict[str, Any]:
        return {str(n): level._asdict() for n, level in enumerate(self.language_model.levels, 1)}

    @classmethod
    def restore(cls, spec: dict[str, Any], weights: dict[str, Any]) -> "Trigram":
        words = Vocabulary(spec["words"])
        levels = [ngram.Level(**weights[n]) for n in sorted(weights)]
        return cls(words, ngram.LanguageModel(words.size + 1, levels))


def count(words: list[str], numbers: Int[np.ndarray, " words"], labels: Labels) -> Trigram:
    """Words seen once stand for the unknown word, which so gets a history of its own."""
    uses = np.bincount(numbers, minlength=len(words))
    commonest = np.argsort(-uses, kind="stable")[: ngram.MOST_TOKENS - 3]
    known = Vocabulary(words[number] for number in commonest[uses[commonest] > 1])
    places = [0, 0, *(np.flatnonzero(labels >= PERIOD) + 1)]
    tokens = np.insert(known.ids(words)[numbers], places, known.size)
    return Trigram(known, ngram.estimate(tokens, known.size + 1))


class Viterbi:
    """The likeliest boundaries of each whole text, exactly.

    A word's label is settled once the best paths to all three states agree on it, which is
    within a few words, so a text of any length needs little memory.
    """

    def __init__(self, trigram: Trigram) -> None:
        self._trigram, self._boundary = trigram, trigram.words.size
        self._restart()

    def feed(self, stretches: Sequence[Stretch]) -> Settled:
        labels: list[int] = []
        for stretch in stretches:
            self._advance(self._log_probabilities(stretch))
            if stretch.is_end:
                labels += self._trace(len(self._origins), _JUST_NOW)
                self._restart()
            else:
                labels += self._trace(*self._meeting_point(len(stretch.forms)))
        return Settled(labels, [math.nan] * len(labels))

    def _restart(self) -> None:
        self._history = np.full(2, self._boundary)
        self._scores = _START
        # For each unsettled word and each state after it, the state before it.
        self._origins: list[tuple[int, int, int]] = []

    def _log_probabilities(self, stretch: Stretch) -> Float[np.ndarray, "5 words"]:
        """Of each word after each state; then of a boundary, as word 1 of a sentence or later."""
        tokens = np.concatenate([self._history, self._trigram.words.ids(stretch.forms)])
        self._history = tokens[-2:]
        older, last, word = tokens[:-2], tokens[1:-1], tokens[2:]
        stop = np.full_like(word, self._boundary)
        scores = self._trigram.language_model.log_probabilities(
            np.stack([last, stop, older, stop, last]),
            np.stack([stop, last, last, word, word]),
            np.stack([word, word, word, stop, stop]),
        )
        scores[3:, ~np.array(stretch.breaks, bool)] = -np.inf
        return scores

    def _advance(self, log_probabilities: Float[np.ndarray, "5 words"]) -> None:
        just_now, one_back, earlier = self._scores
        for first, second, later, stop_first, stop_later in log_probabilities.T.tolist():
            second, later = one_back + second, earlier + later
            earlier, origin = (second, _ONE_BACK) if second > later else (later, _EARLIER)
            one_back = just_now + first
            short, long = one_back + stop_first, earlier + stop_later
            just_now, before = (short, _JUST_NOW) if short > long else (long, origin)
            self._origins.append((before, _JUST_NOW, origin))
        self._scores = just_now, one_back, earlier

    def _meeting_point(self, most: int) -> tuple[int, int]:
        """How many words all paths share, and the state there. Looks back `most` words."""
        states, length = {_JUST_NOW, _ONE_BACK, _EARLIER}, len(self._origins)
        for shared in range(length - 1, length - most - 1, -1):
            states = {self._origins[shared][state] for state in states}
            if len(states) == 1:
                return shared, states.pop()
        return 0, _JUST_NOW

    def _trace(self, length: int, state: int) -> list[int]:
        labels = []
        for origins in reversed(self._origins[:length]):
            labels.append(PERIOD if state == _JUST_NOW else NONE)
            state = origins[state]
        del self._origins[:length]
        return labels[::-1]
