"""What a prediction on each transcript, and on each hypothesis, is marked against."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from jaxslu.asr import pseudo_label
from jaxslu.batches.words import require_short
from jaxslu.data import Example, Slot, group_of
from jaxslu.data.vocabulary import Numbering
from jaxslu.slu.predictions import PredictedSlot
from jaxslu.text import (
    Normaliser,
    Span,
    Word,
    spans_to_tags,
    tags_to_spans,
    value_key,
    word_errors,
    word_range,
)
from jaxslu.text.characters import SENTENCE_MARKS

Values = Counter[tuple[str, ...]]  # Each slot as its type, then its words.


class Reference(NamedTuple):
    row: int
    example: Example
    group: int
    text: str  # What the system reads: the transcript or a hypothesis.
    words: list[Word]
    spans: list[Span]  # The slots that are wholly present in `words`.
    unknown: frozenset[int]  # Words whose label is unknown.
    values: Values  # Every slot of the transcript.
    said: list[str]  # The transcript's words.
    said_spans: list[Span]
    errors: int
    normaliser: Normaliser


class References:
    """`transcript` has every row; `asr` has the best hypothesis of each row with one."""

    def __init__(self, examples: Sequence[Example], normaliser: Normaliser, name: str) -> None:
        self.name, self.normaliser = name, normaliser
        self._groups = Numbering()
        self.transcript = [self._transcript(row, example) for row, example in enumerate(examples)]
        self.asr = [self.heard_as(r, r.example.asr[0]) for r in self.transcript if r.example.asr]

    def heard_as(self, transcript: Reference, text: str) -> Reference:
        words = self.normaliser.words(text)
        require_short(words, transcript.example.source)
        said, heard = transcript.said, [word.form for word in words]
        tags = pseudo_label(said, spans_to_tags(transcript.spans, len(said)), heard, "eem")
        return transcript._replace(
            text=text,
            words=words,
            spans=tags_to_spans(tags),
            unknown=frozenset(at for at, tag in enumerate(tags) if tag is None),
            errors=word_errors(said, heard),
        )

    def _transcript(self, row: int, example: Example) -> Reference:
        words = self.normaliser.words(example.text)
        require_short(words, example.source)
        spans = spans_of(example.slots or (), words)
        group = self._groups[group_of(example, self.normaliser)]
        values = Counter(values_of(example.slots or (), example.text, words, self.normaliser))
        said = [word.form for word in words]
        read = example.text, words, spans, frozenset[int]()
        return Reference(row, example, group, *read, values, said, spans, 0, self.normaliser)


def spans_of(slots: Iterable[Slot | PredictedSlot], words: list[Word]) -> list[Span]:
    return [Span(*word_range(words, slot.start, slot.end), slot.type) for slot in slots]


def values_of(
    slots: Iterable[Slot | PredictedSlot], text: str, words: list[Word], normaliser: Normaliser
) -> list[tuple[str, ...]]:
    ranges = ((slot, slice(*word_range(words, slot.start, slot.end))) for slot in slots)
    return [(s.type, *value_key(text, s.start, s.end, words[own], normaliser)) for s, own in ranges]


def extent(slot: Slot | PredictedSlot, text: str) -> tuple[int, int, str]:
    """A slot's characters, less sentence punctuation: a full stop inside or outside is all one."""
    value = text[slot.start : slot.end]
    if not (core := value.strip(SENTENCE_MARKS + " ")):
        return slot.start, slot.end, slot.type
    start = slot.start + value.index(core)
    return start, start + len(core), slot.type
