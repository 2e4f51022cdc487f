"""Long texts in parts that a recogniser hears in one go, and simulated errors in them."""

from collections.abc import Iterable, Iterator, Sequence
from random import Random

from jaxslu.asr.confusions import Pair
from jaxslu.asr.simulator import Simulator
from jaxslu.data.example import Row
from jaxslu.text import Marked, Normaliser, keep, read_marked

MOST_WORDS = 50  # About 20 s of speech.


def spans(marked: Marked) -> Iterator[slice]:
    """Each part's words. A part ends after its last sentence or, failing that, its last mark."""
    marks, breaks, first = marked.marks, marked.breaks, 0

    def pause(after: int) -> tuple[bool, ...]:
        return breaks[after], bool(keep(marks[after], "period")), bool(marks[after])

    while len(marks) - first > MOST_WORDS:
        stop = max(reversed(range(first, first + MOST_WORDS)), key=pause) + 1
        yield slice(first, stop)
        first = stop
    yield slice(first, len(marks))


def as_texts(text: str, normaliser: Normaliser) -> list[str]:
    marked = read_marked(text, normaliser)
    words, cuts = marked.words, [0]
    for first in [span.start for span in spans(marked)][1:]:
        # A quote or a currency sign before the next word belongs to that word.
        start = words[first].start
        cuts.append(text.rfind(" ", words[first - 1].end, start) + 1 or start)
    return [text[start:end] for start, end in zip(cuts, [*cuts[1:], None], strict=True)]


def as_words(text: str, normaliser: Normaliser) -> list[list[str]]:
    if len(forms := normaliser.forms(text)) <= MOST_WORDS:
        return [forms]
    return [forms[span] for span in spans(read_marked(text, normaliser))]


def real_pairs(rows: Iterable[Row], normaliser: Normaliser) -> list[Pair]:
    """The words of each transcript and of its best hypothesis, unless that was simulated."""
    real = (row for row in rows if row.asr and not row.simulated)
    return [(normaliser.forms(row.text), normaliser.forms(row.asr[0])) for row in real]


def simulator_for(
    rows: Iterable[Row], wer: float, normaliser: Normaliser, pairs: Iterable[Pair] = ()
) -> Simulator:
    said = (words for row in rows for words in as_words(row.text, normaliser))
    return Simulator(said, wer, pairs=pairs, language=normaliser.language)


def misheard(utterances: Iterable[Sequence[str]], simulator: Simulator, rng: Random) -> list[str]:
    return [word for words in utterances for word in simulator.corrupt(words, rng)]
