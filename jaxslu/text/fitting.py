"""Gives a word of its own to each annotated slot that the rules leave without one.

A model's `literals` are what its slots held although the rules drop it, such as `-` or `[Intro]`.
Its `joins` are written words that held several slots, as their pieces: `0:|0`, `küchen|licht`.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, groupby, pairwise
from typing import Any

from jaxslu.text import notes
from jaxslu.text.characters import SENTENCE_MARKS
from jaxslu.text.spans import Word, word_range

_Read = Callable[[str], list[Word]]

_UNIT = re.compile(r"\d+(?:[.,]\d+)*|.", re.DOTALL)
_MAY_LACK_A_WORD = re.compile(r"[^\w ]|[_\d]")


def learn(rows: Iterable[Any], read: _Read) -> tuple[set[str], set[str]]:
    """The literals and the joins that these rows need."""
    literals: set[str] = set()
    joins: set[str] = set()
    for row in rows:
        text, slots = row.text, row.slots or ()
        odd = any(_MAY_LACK_A_WORD.search(text, slot.start, slot.end) for slot in slots)
        if not odd and all(" " in text[a.end : b.start] for a, b in pairwise(slots)):
            continue
        words = read(text)
        for slot in slots:
            value = text[slot.start : slot.end].strip()
            literals.update(notes.doubtful(value))
            first, stop = word_range(words, slot.start, slot.end)
            if first == stop and value and not any(map(str.isalnum, value)):
                literals.add(value.lower())
        joins.update(_joins(text, words, slots))
    return literals, joins


def _joins(text: str, words: list[Word], slots: Sequence[Any]) -> Iterator[str]:
    cuts: dict[tuple[int, int], list[int]] = {}
    for before, slot in pairwise(slots):
        first, stop = word_range(words, slot.start, slot.end)
        if first < stop and words[first].start < before.end:
            cuts.setdefault(words[first][1:], []).append(slot.start)
    for (start, end), inner in cuts.items():
        yield "|".join(_shape(text[a:b]) for a, b in pairwise([start, *inner, end]))


def _shape(written: str) -> str:
    """One character for each of `_UNIT`, so that `7:30` stands for every time."""
    return "".join("0" if u[0].isdecimal() else u.lower()[0] for u in _UNIT.findall(written))


class Fitted:
    """Applies a normaliser's `literals` and `joins` to the words that the rules give."""

    def __init__(self, literals: Iterable[str], joins: Iterable[str], read: _Read) -> None:
        self._read = read
        self._cuts = {
            join.replace("|", ""): list(accumulate(map(len, join.split("|")), initial=0))
            for join in joins
        }
        signs = [sign for sign in literals if not any(map(str.isalnum, sign))]
        # Against a word, a sentence mark is still punctuation; and so is the hyphen of `hip-hop`.
        patterns = (
            rf"(?<!\S){re.escape(sign)}"
            if sign[0] in SENTENCE_MARKS
            else rf"(?<![^\W\d]){re.escape(sign)}|{re.escape(sign)}(?![^\W\d])"
            for sign in sorted(signs, key=len, reverse=True)
        )
        self._sign = re.compile("|".join(patterns) or "(?!)")

    def __call__(self, text: str, words: list[Word]) -> list[Word]:
        if self._cuts:
            groups = groupby(words, lambda word: word[1:])
            words = [word for span, own in groups for word in self._apart(text, *span) or own]
        signs = [
            Word("".join(match[0].split()), *match.span())
            for match in self._sign.finditer(text)
            if not range(*word_range(words, *match.span()))
        ]
        return sorted(words + signs, key=lambda word: word.start) if signs else words

    def _apart(self, text: str, start: int, end: int) -> list[Word]:
        if not (cuts := self._cuts.get(_shape(text[start:end]))):
            return []
        places = [*(unit.start() for unit in _UNIT.finditer(text, start, end)), end]
        return [
            Word(form, places[a] + first, places[a] + last)
            for a, b in pairwise(cuts)
            for form, first, last in self._read(text[places[a] : places[b]])
        ]
