"""Recognition errors for text that has no hypotheses. See docs/hypotheses.md."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, cycle, pairwise
from random import Random

from jaxslu.asr.confusions import Confusions, Edit, Pair
from jaxslu.asr.english import Phrase
from jaxslu.asr.lexicon import Lexicon
from jaxslu.errors import UserError
from jaxslu.text import Normaliser, word_errors

HIGHEST_WER = 0.8

_RESPELL = 0.25  # Where a homophone or a compound exists, this share of errors takes it.
# The shares of the other errors; the rest put a sound-alike in a word's place.
_DELETE, _INSERT, _MERGE, _SPLIT, _STRAY = 0.24, 0.06, 0.14, 0.12, 0.06
_BURST = 0.25  # The chance that an error drags the next word with it.
_SEVERITY_SHAPE = 2.0  # Of the gamma distribution that makes some utterances harder than others.
_MOST_MERGES = 2000  # Only the commonest pairs of words have sound-alikes of their own.
_SHORTEST_SPLIT = 6
_CALIBRATION_WORDS = (4_000, 4_000, 4_000, 8_000, 8_000, 16_000, 32_000, 128_000)


class Simulator:
    """Mishears normalised words so that `sentences` come out at the word error rate `wer`.

    `pairs` are real (transcript, hypothesis) words, from which it learns which words a recogniser
    gets wrong, and as what. The same arguments and the same `rng` give the same errors.
    """

    def __init__(
        self,
        sentences: Iterable[Sequence[str]],
        wer: float,
        *,
        pairs: Iterable[Pair] = (),
        language: str = "en",
    ) -> None:
        if not 0 <= wer <= HIGHEST_WER:
            raise UserError(
                f"cannot simulate a word error rate of {wer}: give a fraction from 0 to"
                f" {HIGHEST_WER}, such as 0.15 for 15%"
            )
        corpus = [tuple(sentence) for sentence in sentences if sentence]
        if not corpus:
            raise UserError("cannot simulate recognition errors: the text has no words")
        counts = Counter(chain.from_iterable(corpus))
        bigrams = Counter(chain.from_iterable(map(pairwise, corpus)))
        self._confusions = Confusions(pairs)
        self._fragility = {
            word: self._confusions.fragility(word, _fragility(count))
            for word, count in counts.items()
        }
        self._merges: dict[Phrase, str] = {
            pair: "".join(pair) for pair, _ in bigrams.most_common(_MOST_MERGES)
        }
        self._lexicon = Lexicon(counts, Normaliser(language).language == "en")
        self._lexicon.prepare(chain(counts, self._merges.values(), *map(_halves, counts)))
        self._rate = wer / 2
        if wer:
            self._calibrate(corpus, wer)

    def corrupt(self, words: Sequence[str], rng: Random) -> list[str]:
        """One hypothesis of `words`, empty only if they are. Call again for another."""
        said = tuple(words)
        rate = self._rate * rng.gammavariate(_SEVERITY_SHAPE, 1 / _SEVERITY_SHAPE)
        fragility, unseen, random = self._fragility.get, _fragility(0), rng.random
        heard: list[str] = []
        position, burst = 0, 0.0
        while position < len(said):
            if random() < burst + rate * fragility(said[position], unseen):
                length, mistake = self._mishear(said, position, rng)
                heard += mistake
                position, burst = position + length, _BURST
            else:
                heard.append(said[position])
                position, burst = position + 1, 0.0
        return heard if heard or not said else list(self._lexicon.any_word.draw(rng) or said)

    def _mishear(self, said: Phrase, position: int, rng: Random) -> Edit:
        if edit := self._confusions.draw(said, position, rng):
            return edit
        lexicon, word, pair = self._lexicon, said[position], said[position : position + 2]
        if rng.random() < _RESPELL:
            for phrase in (pair, (word,)):
                if others := lexicon.respellings.get(phrase):
                    return len(phrase), rng.choice(others)
        roll = rng.random()
        if (roll := roll - _DELETE) < 0:
            return 1, ()
        if (roll := roll - _INSERT) < 0:
            return 1, (*(lexicon.filler.draw(rng) or ()), word)
        if (roll := roll - _MERGE) < 0:
            return len(pair), self._sound_alike(self._merges.get(pair) or max(pair, key=len), rng)
        if (roll := roll - _SPLIT) < 0 and (halves := _halves(word)):
            return 1, self._sound_alike(halves[0], rng) + self._sound_alike(halves[1], rng)
        if 0 <= roll < _STRAY:
            return 1, lexicon.any_word.draw(rng) or ()
        return 1, self._sound_alike(word, rng)

    def _sound_alike(self, spelling: str, rng: Random) -> Phrase:
        lexicon = self._lexicon
        return lexicon.sound_alikes(spelling).draw(rng) or lexicon.any_word.draw(rng) or ()

    def _calibrate(self, corpus: list[Phrase], wer: float) -> None:
        """Edits merge and cancel when aligned, so the rate is found by measuring, not by sums."""
        rng = Random(0)
        sentences = cycle(rng.sample(corpus, len(corpus)))
        for size in _CALIBRATION_WORDS:
            errors = words = 0
            while words < size:
                said = next(sentences)
                errors += word_errors(said, self.corrupt(said, rng))
                words += len(said)
            # As odds, the error rate stays about proportional to `_rate` even where it saturates.
            measured = min(max(errors, 1) / words, 0.95)
            self._rate *= wer / (1 - wer) / (measured / (1 - measured))


def _fragility(count: int) -> float:
    """Recognisers miss rare words about twice as often as common ones."""
    return 0.9 + 1 / (1 + count / 10)


def _halves(word: str) -> Phrase:
    middle = len(word) // 2
    return (word[:middle], word[middle:]) if len(word) >= _SHORTEST_SPLIT else ()
