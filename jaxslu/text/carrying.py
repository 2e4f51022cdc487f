"""What an alignment carries between a reference and a recogniser's output: marks and offsets."""

from collections.abc import Sequence
from itertools import accumulate

from jaxslu.text.alignment import align
from jaxslu.text.marks import Marked, keep
from jaxslu.text.normaliser import Normaliser
from jaxslu.text.rendering import render
from jaxslu.text.spans import word_range

_STRENGTH = {"": 0, ",": 1, ".": 2, "?": 2}


def transfer_marks(
    reference: Sequence[str],
    marks: Sequence[str],
    output: Sequence[str],
    breaks: Sequence[bool] | None = None,
) -> list[str]:
    """For each output word, the mark of the reference word that it matches or replaces.

    A deleted word's mark goes to the output word before it, if there is one. A mark that lands
    where `breaks` forbids one moves on to the next break. Of two that meet, the stronger stays.
    """
    targets = [-1] * len(reference)
    for at, source in enumerate(align(reference, output)):
        if source >= 0:
            targets[source] = at
    moved = [""] * len(output)
    for mark, target in zip(marks, accumulate(targets, max), strict=True):
        if mark and target >= 0:
            while breaks and not breaks[target]:
                target += 1
            moved[target] = max(mark, moved[target], key=_strength)
    return moved


def transfer(reference: Marked, output: Sequence[str], condition: str) -> str:
    """The output's spoken words as a text, with the reference's marks that `condition` keeps.

    >>> from jaxslu.text import read_marked
    >>> reference = read_marked("Well, hello there; are you OK?", Normaliser())
    >>> transfer(reference, ["well", "hello", "are", "you", "okay"], "period_comma")
    'well, hello, are you okay.'
    """
    marks = [keep(mark, condition) for mark in reference.marks]
    return render(output, transfer_marks(reference.forms, marks, output))


class OffsetMap:
    """From ranges of characters in a recogniser's output to those of the reference.

    The two texts may differ in words, case, punctuation and the spelling of numerals.
    """

    def __init__(self, reference: str, output: str, normaliser: Normaliser) -> None:
        self._said, self._heard = normaliser.words(reference), normaliser.words(output)
        self._sources = align(*([word.form for word in own] for own in (self._said, self._heard)))
        self._reached = list(accumulate(self._sources, max, initial=-1))

    def span(self, start: int, end: int) -> tuple[int, int]:
        """From the first to the last reference word behind `output[start:end]`.

        Words that were all inserted give an empty range, after the reference word before them.
        """
        first, stop = word_range(self._heard, start, end)
        if sources := [source for source in self._sources[first:stop] if source >= 0]:
            return self._said[sources[0]].start, self._said[sources[-1]].end
        place = self._said[self._reached[first]].end if self._reached[first] >= 0 else 0
        return place, place


def _strength(mark: str) -> tuple[int, bool]:
    return _STRENGTH[keep(mark, "restored")], bool(mark)
