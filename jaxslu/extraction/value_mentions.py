"""Places a system's mentions in the reference text, and finds the mentions that they match."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from jaxslu.data.documents import Document, Mention
from jaxslu.tasks.options import MIN_TEXT_MATCH
from jaxslu.text import Normaliser, OffsetMap, word_range

MIN_OVERLAP = 0.3  # Shared characters, over those of the longer mention.
# Nobody says these, so a model that reads speech cannot tell whether a mention includes them.
_OPENING, _CLOSING = " ([{\"'`‘“«¿¡", " .,;:!?…)]}\"'’”»。，"

Range = tuple[int, int]


class Placed(NamedTuple):
    start: int  # In the reference text.
    end: int
    extent: Range  # What two mentions must share to be the very same.
    letters: str  # And digits, of its own document's text.
    entity: int
    mention: Mention


class Comparison(NamedTuple):
    reference: Document
    output: Document
    wanted: list[Placed]  # The reference's mentions.
    given: list[Placed]  # The output's.
    matches: list[tuple[int, int]]  # Positions in `wanted` and in `given`; not one to one.


def compare(
    reference: Document, output: Document, normaliser: Normaliser, min_text_match: float
) -> Comparison:
    """Equal texts are compared as written, and different ones by the words that were said."""
    said = normaliser.words(reference.text)

    def placed(document: Document, move: Callable[[int, int], Range] | None) -> Iterator[Placed]:
        for number, entity in enumerate(document.entities):
            for mention in entity.mentions:
                text, span = document.text[mention.start : mention.end], mention[:2]
                if core := text.lstrip(_OPENING).rstrip(_CLOSING):
                    span = (start := mention.end - len(text.lstrip(_OPENING))), start + len(core)
                extent = span = move(*span) if move else span
                if differs:
                    extent, text = word_range(said, *span), "".join(normaliser.forms(text))
                yield Placed(*span, extent, letters_of(text), number, mention)

    differs = output.text != reference.text
    move = OffsetMap(reference.text, output.text, normaliser).span if differs else None
    wanted = sorted(placed(reference, None), key=lambda mention: mention.start)
    given = list(placed(output, move))
    matches = [
        (i, j)
        for i, j in _overlapping(wanted, given)
        if is_alike(wanted[i].letters, given[j].letters, min_text_match)
    ]
    return Comparison(reference, output, wanted, given, matches)


def _overlapping(wanted: list[Placed], given: list[Placed]) -> Iterator[tuple[int, int]]:
    starts = [mention.start for mention in wanted]
    for j, (start, end, *_) in enumerate(given):
        # A mention that starts before this is too long for the overlap to be enough.
        earliest = start - (end - start) / MIN_OVERLAP
        for i in range(bisect_left(starts, earliest), bisect_left(starts, end)):
            other = wanted[i]
            shared = min(end, other.end) - max(start, other.start)
            if shared / max(end - start, other.end - other.start) >= MIN_OVERLAP:
                yield i, j


def letters_of(text: Iterable[str]) -> str:
    """Of a text or its words, with the digits."""
    return "".join(filter(str.isalnum, "".join(text).casefold()))


def is_alike(one: str, other: str, least: float = MIN_TEXT_MATCH) -> bool:
    """Whether their longest common substring is at least that share of the longer."""
    if one == other or not least:
        return True
    common = SequenceMatcher(None, one, other, autojunk=False).find_longest_match()
    return common.size / max(len(one), len(other)) >= least
