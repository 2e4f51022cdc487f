"""The words that a simulated recogniser can write, and which of them sound like a spelling."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import accumulate
from random import Random
from typing import NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from jaxslu.asr import english
from jaxslu.asr.english import Phrase

# With this many of the corpus's words as candidates, set-up is linear in its vocabulary.
_MOST_CORPUS_WORDS = 3000
_SOUND_ALIKES = 16
_LEAST_SIMILARITY = 0.3
# A candidate weighs exp(_SHARPNESS * similarity) * its share of speech ** _FAMILIARITY.
_SHARPNESS = 9.0
_FAMILIARITY = 0.5
_LONGEST_SPELLING = 32
_BLOCK = 256  # Spellings compared at once; their scores stay in the processor's cache.


class Choices(NamedTuple):
    """Phrases to draw by weight."""

    phrases: list[Phrase]
    cumulative: list[float]

    def draw(self, rng: Random) -> Phrase | None:
        if not self.phrases:
            return None
        return rng.choices(self.phrases, cum_weights=self.cumulative)[0]


class Lexicon:
    """A corpus's commoner words and, for English, everyday words from outside it."""

    def __init__(self, counts: Counter[str], is_english: bool) -> None:
        self._sounds = english.sounds if is_english else _letters
        shares = _shares(counts, english.common_words() if is_english else [])
        self._phrases = list(shares)
        self._spellings = {"".join(phrase): phrase for phrase in reversed(shares)}
        self._keys = self._sounds(["".join(phrase) for phrase in shares])
        weights = np.array(list(shares.values()))
        self._log_prior = (_FAMILIARITY * np.log(weights)).astype(np.float32)
        self._sound_alikes: dict[str, Choices] = {}
        self.any_word = Choices(self._phrases, list(accumulate(weights.tolist())))
        # Recognisers fill a gap or a noise with words that are both frequent and short.
        brevity = np.array([len("".join(phrase)) ** -2.0 for phrase in shares])
        self.filler = Choices(self._phrases, list(accumulate((weights * brevity).tolist())))
        self.respellings = _respellings(shares, english.homophones() if is_english else [])

    def sound_alikes(self, spelling: str) -> Choices:
        """Other phrases that `spelling` could be taken for; none if nothing is near."""
        if spelling not in self._sound_alikes:
            self.prepare([spelling])
        return self._sound_alikes[spelling]

    def prepare(self, spellings: Iterable[str]) -> None:
        """Finds sound-alikes in bulk, which is many times faster than one by one."""
        new = [each for each in dict.fromkeys(spellings) if each not in self._sound_alikes]
        for start in range(0, len(new), _BLOCK):
            block = new[start : start + _BLOCK]
            self._sound_alikes.update(zip(block, self._nearest(block), strict=True))

    def _nearest(self, spellings: list[str]) -> Iterable[Choices]:
        similarity = process.cdist(
            self._sounds([spelling[:_LONGEST_SPELLING] for spelling in spellings]),
            self._keys,
            scorer=Levenshtein.normalized_similarity,
            dtype=np.float32,
        )
        scores = _SHARPNESS * similarity + self._log_prior
        # Far enough down to weigh 0. With -inf, the many ties would slow the partition badly.
        scores -= (similarity < _LEAST_SIMILARITY) * np.float32(200)
        count = min(_SOUND_ALIKES, len(self._keys))
        best = np.sort(np.argpartition(scores, -count)[:, -count:])
        weights = np.exp(np.take_along_axis(scores, best, axis=1))
        for spelling, indices, row in zip(spellings, best.tolist(), weights.tolist(), strict=True):
            itself = self._spellings.get(spelling)
            near = {self._phrases[i]: weight for i, weight in zip(indices, row, strict=True)}
            near = {each: weight for each, weight in near.items() if weight and each != itself}
            yield Choices(list(near), list(accumulate(near.values())))


def _letters(spellings: list[str]) -> list[str]:
    """Outside English, spelling stands for sound, with accents and Hangul taken apart."""
    return [unicodedata.normalize("NFD", spelling) for spelling in spellings]


def _shares(counts: Counter[str], common: list[Phrase]) -> dict[Phrase, float]:
    """How often a recogniser says each phrase: by the corpus, and by Zipf's law over `common`."""
    shares: dict[Phrase, float] = defaultdict(float)
    for rank, phrase in enumerate(common):
        shares[phrase] += 0.2 / (rank + 10)
    total = counts.total()
    for word, count in counts.most_common(_MOST_CORPUS_WORDS):
        shares[word,] += 0.5 * count / total
    return shares


def _respellings(
    phrases: Iterable[Phrase], homophones: list[list[Phrase]]
) -> dict[Phrase, list[Phrase]]:
    """Other ways to write the same sounds: homophones, and compounds split or joined."""
    words = dict.fromkeys(phrase[0] for phrase in phrases if len(phrase) == 1)
    compounds: list[list[Phrase]] = [
        [(word,), (word[:cut], word[cut:])]
        for word in words
        for cut in range(3, min(len(word), _LONGEST_SPELLING) - 2)  # `heart` is not `he art`.
        if word[:cut] in words and word[cut:] in words
    ]
    respellings: dict[Phrase, list[Phrase]] = defaultdict(list)
    for group in homophones + compounds:
        for phrase in group:
            respellings[phrase] += [other for other in group if other != phrase]
    return {phrase: others for phrase, others in respellings.items() if others}
