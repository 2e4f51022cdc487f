"""Where a slot starts and ends in the text, given its words.

A model tags words, but an annotation may hold more, as `Help!` and `Hello (Live)` do, or less, as
when a particle is written against a name. Such an *edge* is `+` and the signs that the slot adds
to its outermost word, or `-` and the letters that it leaves out. Edges are learned by slot type.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Self

from jaxslu.text.characters import BRACKETS, SENTENCE_MARKS
from jaxslu.text.normaliser import Normaliser
from jaxslu.text.spans import Span, Word, word_range

_PAIRS = (*BRACKETS, "《》", "「」", "『』", "“”", "«»", "„“")
_HAS_PAIR = re.compile(f'["{re.escape("".join(_PAIRS))}]').search
_SILENT = {*SENTENCE_MARKS, *"".join(_PAIRS), *"\"'‘’¿¡ "}
_LETTERS = 20  # A value has a given letter at its edge about once in this many times.
_DEEPEST = 4  # Brackets within brackets.
_LONGEST = 40  # Characters of an edge.


def closed(text: str, start: int, end: int) -> tuple[int, int]:
    """The range, with the bracket or quote beside it that pairs with one inside it."""
    for _ in range(_DEEPEST if _HAS_PAIR(text, start, end) else 0):
        if end < len(text) and _is_open(text[start:end], text[end], 1):
            end += 1
        elif start > 0 and _is_open(text[start:end], text[start - 1], 0):
            start -= 1
        else:
            break
    return start, end


def _is_open(value: str, sign: str, side: int) -> bool:
    if sign == '"':
        return value.count(sign) % 2 == 1
    for pair in _PAIRS:
        if pair[side] == sign:
            depth = 0
            for own in value if side else reversed(value):
                depth = max(depth + (own == pair[1 - side]) - (own == sign), 0)
            if depth:
                return True
    return False


def value_key(
    text: str, start: int, end: int, words: Sequence[Word], normaliser: Normaliser
) -> tuple[str, ...]:
    """What two writings of one value share: its words, and edge signs that can be said (`A*`).

    `words` are those that `text[start:end]` overlaps.
    """
    if words and (words[0].start < start or words[-1].end > end):
        text, start, end = text[start:end], 0, end - start
        words = normaliser.words(text)
    first, last = (words[0].start, words[-1].end) if words else (end, end)
    forms = tuple(word.form for word in words)
    if (first, last) == (start, end) and words:
        return forms
    before, after = (
        "".join(sign for sign in signs if sign not in _SILENT or not words)
        for signs in (text[start:first], text[last:end])
    )
    return tuple(filter(None, (before, *forms, after)))


class _Side(NamedTuple):
    """One end of a tagged span. Every string runs away from that end of the word."""

    word: str
    outside: str  # Up to the next word.
    neighbour: str


def _sides(
    text: str, words: Sequence[Word], first: int, stop: int
) -> tuple[int, int, _Side, _Side]:
    start, end = closed(text, words[first].start, words[stop - 1].end)
    before = words[first - 1] if first else Word("^", 0, 0)
    after = words[stop] if stop < len(words) else Word("$", len(text), len(text))
    head, tail = text[start : words[first].end], text[words[stop - 1].start : end]
    left = _Side(_shape(head), _shape(text[before.end : start][::-1][:_LONGEST]), before.form)
    right = _Side(_shape(tail[::-1]), _shape(text[end : after.start][:_LONGEST]), after.form)
    return start, end, left, right


def _shape(written: str) -> str:
    """In lower case and just as long."""
    return written.replace("İ", "i").lower().replace("ς", "σ")


def _fitting(side: _Side) -> Iterator[str]:
    """Every edge that this side could have. All digits count alike, so `:30` stands for `:45`."""
    for size in range(1, len(side.outside) + 1):
        yield "+" + side.outside[:size]
    inside = re.sub(r"\d", "0", side.word[:_LONGEST])
    for size in range(1, min(len(side.word), _LONGEST)):
        yield "-" + inside[:size]


def _reach(edge: str) -> int:
    """How far an edge moves its end of the slot outwards."""
    return (len(edge) - 1) * (1 if edge[0] == "+" else -1) if edge else 0


class _Habits:
    """How one side of one slot type was annotated. Keys join their parts with a tab."""

    def __init__(self, edges: Iterable[str] = ()) -> None:
        self.edges = Counter(edges)  # The slots that had each edge, "" for none.
        self.beside = Counter[str]()  # The same, by neighbouring word.
        # By word, and overall: the times that an edge fitted and was taken, less those it was not.
        self.votes = Counter[str]()

    def count(self, side: _Side, taken: str) -> None:
        self.beside[f"{side.neighbour}\t{taken}"] += 1
        self.votes[side.word[max(-_reach(taken), 0) :]] = 1  # A known word, without its particle.
        for edge in filter(self.edges.__contains__, _fitting(side)):
            for word in ("", side.word):
                self.votes[f"{word}\t{edge}"] += 1 if edge == taken else -1

    def choose(self, side: _Side, room: int) -> str:
        """The likeliest edge of those that leave some of `room` characters."""
        fitting = (e for e in _fitting(side) if e in self.edges and -_reach(e) < room)
        return max(["", *fitting], key=lambda edge: self._merit(side, edge))

    def _merit(self, side: _Side, edge: str) -> tuple[int, float]:
        """What training showed of this very word comes first; then what is usual here."""
        vote = self.votes[f"{side.word}\t{edge}"] if edge else 0
        if edge.startswith("+"):
            # Sentence punctuation belongs only to a word that had it; other signs, to the type.
            if not vote and not any(sign in SENTENCE_MARKS or sign.isalnum() for sign in edge):
                vote = self.votes[f"\t{edge}"]
            return (2 if vote > 0 else -1), len(edge)
        known = vote or self.votes[side.word[-_reach(edge) :]]
        usual = self.edges[edge] / self.edges.total()
        here = self.beside[f"{side.neighbour}\t{edge}"] + usual
        return (known > 0) - (known < 0) + (vote > 0), here * _LETTERS ** -_reach(edge)


class Edges:
    """Learns edges from annotated slots, and gives them to tagged ones."""

    def __init__(self, habits: dict[str, _Habits] | None = None) -> None:
        self._habits = habits or {}  # By `<` or `>` and slot type, for those that have any edge.

    @classmethod
    def learn(cls, rows: Sequence[Any], normaliser: Normaliser, kinds: set[str]) -> Self:
        """From the slots of these types in `Example`s: those of which some slot has an edge."""
        seen: dict[str, list[tuple[_Side, str]]] = {}
        for row in rows:
            slots = [slot for slot in row.slots or () if slot.type in kinds]
            words = normaliser.words(row.text) if slots else []
            for slot in slots:
                first, stop = word_range(words, slot.start, slot.end)
                if first < stop:
                    start, end, *sides = _sides(row.text, words, first, stop)
                    for name, side, reach in zip(
                        "<>", sides, (start - slot.start, slot.end - end), strict=True
                    ):
                        edge = next((e for e in _fitting(side) if _reach(e) == reach), "")
                        seen.setdefault(name + slot.type, []).append((side, edge))
        habits = {}
        for name, own in seen.items():
            if any(edge for _, edge in own):
                habits[name] = _Habits(edge for _, edge in own)
                for side, edge in own:
                    habits[name].count(side, edge)
        return cls(habits)

    def place(self, text: str, words: Sequence[Word], span: Span) -> tuple[int, int]:
        """The characters of a slot with these words."""
        left, right = self._habits.get("<" + span.type), self._habits.get(">" + span.type)
        if not left and not right:
            return closed(text, words[span.start].start, words[span.end - 1].end)
        start, end, before, after = _sides(text, words, span.start, span.end)
        if left:
            start -= _reach(left.choose(before, end - start))
        if right:
            end += _reach(right.choose(after, end - start))
        return start, end

    def to_json(self) -> dict[str, Any]:
        return {
            name: {k: dict(v) for k, v in vars(own).items()} for name, own in self._habits.items()
        }

    @classmethod
    def from_json(cls, *stored: dict[str, Any]) -> Self:
        """Several add up."""
        habits: dict[str, _Habits] = {}
        for name, counts in (item for each in stored for item in each.items()):
            for key, own in vars(habits.setdefault(name, _Habits())).items():
                own.update(counts[key])
        return cls(habits)
