"""What one recogniser gets wrong, counted from transcripts and its hypotheses of them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from random import Random

from jaxslu.asr.english import Phrase
from jaxslu.text import align

Pair = tuple[Sequence[str], Sequence[str]]  # What was said, and what was heard.
Edit = tuple[int, Phrase]  # This many words are replaced by this phrase.

_LONGEST_PHRASE = 3
_PRIOR_SIGHTINGS = 10  # A word seen this often is judged half by its own record.
_PRIOR_ERRORS = 2  # A word with this many known errors makes one of them half of the time.


class Confusions:
    def __init__(self, pairs: Iterable[Pair]) -> None:
        self._seen: Counter[str] = Counter()
        # By first word. An error is listed as often as it happened.
        self._errors: dict[str, list[tuple[Phrase, Phrase]]] = defaultdict(list)
        for said, heard in pairs:
            self._seen.update(said)
            for phrase, mistake in _errors(tuple(said), tuple(heard)):
                self._errors[phrase[0]].append((phrase, mistake))
        errors = sum(map(len, self._errors.values()))
        self._mean_rate = errors / self._seen.total() if errors else 0.0

    def fragility(self, word: str, prior: float) -> float:
        """How many times likelier than usual an error starts at `word`."""
        if not self._mean_rate:
            return prior
        observed = len(self._errors.get(word, ())) / self._mean_rate
        return (observed + _PRIOR_SIGHTINGS * prior) / (self._seen[word] + _PRIOR_SIGHTINGS)

    def draw(self, words: Phrase, position: int, rng: Random) -> Edit | None:
        """One of the errors seen to start with these words, or None to leave room for new ones."""
        errors = self._errors.get(words[position])
        if not errors or rng.randrange(len(errors) + _PRIOR_ERRORS) < _PRIOR_ERRORS:
            return None
        for _ in range(4):  # An error in a longer phrase may not fit here.
            phrase, mistake = rng.choice(errors)
            if words[position : position + len(phrase)] == phrase:
                return len(phrase), mistake
        return None


def _errors(said: Phrase, heard: Phrase) -> Iterator[tuple[Phrase, Phrase]]:
    """Each stretch between correct words, and what it became."""
    if not said:
        return
    sources = align(said, heard)
    matches = [(i, j) for j, i in enumerate(sources) if i >= 0 and said[i] == heard[j]]
    for (i, j), (i_end, j_end) in pairwise([(-1, -1), *matches, (len(said), len(heard))]):
        phrase, mistake = said[i + 1 : i_end], heard[j + 1 : j_end]
        if len(phrase) > _LONGEST_PHRASE:
            # So long a phrase will hardly come again, but its words will.
            for k, word in enumerate(phrase):
                start, end = (len(mistake) * n // len(phrase) for n in (k, k + 1))
                if mistake[start:end] != (word,):
                    yield (word,), mistake[start:end]
        elif phrase:
            yield phrase, mistake
        elif mistake and i_end < len(said):  # An insertion goes with the word beside it.
            yield (said[i_end],), (*mistake, said[i_end])
        elif mistake:
            yield (said[i],), (said[i], *mistake)
