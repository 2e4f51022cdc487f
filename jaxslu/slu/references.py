"""What a prediction on each transcript, and on each hypothesis, is marked against."""

import functools
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from jaxslu.asr import pseudo_label
from jaxslu.batches.words import require_short
from jaxslu.data import Example, Slot
from jaxslu.slu.predictions import PredictedSlot
from jaxslu.text import Normaliser, Span, Word, spans_to_tags, tags_to_spans, value_key, word_range
from jaxslu.text.characters import SENTENCE_MARKS

Values = Counter[tuple[str, ...]]  # Each slot as its type, then its words.


class Reference(NamedTuple):
    """Of what the system read: the transcript or a hypothesis."""

    words: list[Word]
    spans: list[Span]  # The slots that are wholly present in `words`.
    unknown: frozenset[int]  # Words whose label is unknown.
    values: Values  # Every slot of the transcript.


@functools.lru_cache(maxsize=1 << 15)  # The dev rows come back after each epoch.
def reference_of(row: Example, text: str, normaliser: Normaliser) -> Reference:
    words = normaliser.words(text)
    require_short(words, row.source)
    if text == row.text:
        values = Counter(values_of(row.slots or (), text, words, normaliser))
        return Reference(words, spans_of(row.slots or (), words), frozenset(), values)
    transcript = reference_of(row, row.text, normaliser)
    said, heard = ([word.form for word in own] for own in (transcript.words, words))
    tags = pseudo_label(said, spans_to_tags(transcript.spans, len(said)), heard, "eem")
    unknown = frozenset(at for at, tag in enumerate(tags) if tag is None)
    return Reference(words, tags_to_spans(tags), unknown, transcript.values)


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
