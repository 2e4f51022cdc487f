"""Words, slots as ranges of them, and their conversion from tags and from characters."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple

_START, _END = attrgetter("start"), attrgetter("end")


class Word(NamedTuple):
    """`text[start:end]` is said as `form`. The words of one numeral share its offsets."""

    form: str
    start: int
    end: int


class Span(NamedTuple):
    """`words[start:end]` is a slot of this type."""

    start: int
    end: int
    type: str


def tags_to_spans(tags: Iterable[str | None]) -> list[Span]:
    """Reads BIO, IOB1 or BIOES by conlleval's rules: an `I-` that continues nothing opens a span.

    None counts as `O`. Any other tag without one of these prefixes is a ValueError.
    """
    spans: list[Span] = []
    open_type = None
    for index, tag in enumerate(tags):
        if tag is None or tag == "O":
            open_type = None
            continue
        prefix, slot_type = tag[:2], tag[2:]
        if prefix not in ("B-", "I-", "E-", "S-") or not slot_type:
            raise ValueError(f"{tag!r} is not a tag: expected O, or B-, I-, E- or S- and a type")
        continues = slot_type == open_type and prefix in ("I-", "E-")
        spans.append(Span(spans.pop().start if continues else index, index + 1, slot_type))
        open_type = slot_type if prefix in ("B-", "I-") else None
    return spans


def spans_to_tags(spans: Iterable[Span], length: int) -> list[str]:
    """BIO tags for `length` words. Spans must not overlap; an empty one tags nothing."""
    tags = ["O"] * length
    for start, end, slot_type in spans:
        for index in range(start, end):
            tags[index] = ("B-" if index == start else "I-") + slot_type
    return tags


def word_range(words: Sequence[Word], start: int, end: int) -> tuple[int, int]:
    """The range of the words that overlap `text[start:end]`; empty if none does."""
    first = bisect_right(words, start, key=_END)
    if end <= start:
        return first, first
    return first, bisect_left(words, end, first, key=_START)
