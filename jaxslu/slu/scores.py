"""Marks predictions, and turns the marks into scores."""

import itertools
import statistics
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float

from jaxslu.slu.predictions import Prediction
from jaxslu.slu.references import Reference, extent, spans_of, values_of
from jaxslu.slu.reliability import Outcomes
from jaxslu.text import Span


class Heads(NamedTuple):
    intent: bool
    slots: bool


class Counts(NamedTuple):
    """Of one row, or summed over many; each field may be an array of such sums."""

    intents: Any
    intent_hits: Any
    slot_hits: Any
    slots: Any  # Reference and predicted together, as F1 is twice the hits over this.
    value_hits: Any
    values: Any
    frames: Any
    frame_hits: Any

    @property
    def intent_accuracy(self) -> Any:
        return self.intent_hits / np.maximum(self.intents, 1)

    @property
    def slot_f1(self) -> Any:
        return 2 * self.slot_hits / np.maximum(self.slots, 1)

    @property
    def slot_value_f1(self) -> Any:
        return 2 * self.value_hits / np.maximum(self.values, 1)

    @property
    def frame_accuracy(self) -> Any:
        return self.frame_hits / np.maximum(self.frames, 1)


class Mark(NamedTuple):
    """One prediction beside its reference."""

    reference: Reference
    answer: Prediction
    spans: list[Span]
    scored: list[Span]  # Those that touch no word with an unknown label.
    hits: set[Span]  # Those of them that are right.
    counts: Counts

    @property
    def is_right(self) -> bool:
        """By intent accuracy and slot F1, which do not blame a model for a misheard value."""
        counts = self.counts
        return counts.intent_hits == counts.intents and 2 * counts.slot_hits == counts.slots


def mark(reference: Reference, answer: Prediction, heads: Heads) -> Mark:
    has_intent = heads.intent and reference.example.intent is not None
    has_slots = heads.slots and reference.example.slots is not None
    spans = spans_of(answer.slots, reference.words)
    scored = [span for span in spans if reference.unknown.isdisjoint(range(span.start, span.end))]
    found = values_of(answer.slots, reference.text, reference.words, reference.normaliser)
    if reference.text == reference.example.text:
        wanted = {extent(slot, reference.text) for slot in reference.example.slots or ()}
        exact = [extent(slot, reference.text) in wanted for slot in answer.slots]
    else:  # A recogniser writes no brackets, so a hypothesis can only have the value as it is said.
        exact = [value in reference.values for value in found]
    hits = {*itertools.compress(spans, exact)} & {*scored} & {*reference.spans}
    # The right words with the wrong edges are a wrong value.
    values = Counter(
        value if span in hits or span not in reference.spans else (*value, "")
        for value, span in zip(found, spans, strict=True)
    )
    intent_hit = answer.intent == reference.example.intent
    frame_hit = (intent_hit or not has_intent) and (values == reference.values or not has_slots)
    counts = Counts(
        intents=has_intent,
        intent_hits=has_intent and intent_hit,
        slot_hits=has_slots * len(hits),
        slots=has_slots * (len(scored) + len(reference.spans)),
        value_hits=has_slots * (values & reference.values).total(),
        values=has_slots * (values.total() + reference.values.total()),
        frames=has_intent or has_slots,
        frame_hits=(has_intent or has_slots) and frame_hit,
    )
    return Mark(reference, answer, spans, scored, hits, counts)


def count_table(marks: Sequence[Mark]) -> Float[np.ndarray, "rows counts"]:
    return np.array([m.counts for m in marks], float).reshape(-1, len(Counts._fields))


def score(marks: Sequence[Mark], on_hypotheses: bool) -> dict[str, Any]:
    """Only the scores that these rows have labels for."""
    total = Counts(*count_table(marks).sum(axis=0).tolist())
    scores: dict[str, Any] = {}
    if total.intents:
        by_intent = intent_f1s(marks).values()
        scores["intent_accuracy"] = total.intent_accuracy
        scores["intent_f1"] = sum(f1 * support for f1, support in by_intent) / total.intents
        scores["intent_macro_f1"] = statistics.fmean(f1 for f1, _ in by_intent)
    if total.values:
        scores["slot_f1"] = total.slot_f1
    if total.frames:
        scores["frame_accuracy"] = total.frame_accuracy
    if on_hypotheses:
        if total.values:
            scores["slot_value_f1"] = total.slot_value_f1
        words = sum(len(m.reference.said) for m in marks)
        scores["wer"] = sum(m.reference.errors for m in marks) / max(words, 1)
    for name, outcomes in {"intent": intent_outcomes(marks), "slot": slot_outcomes(marks)}.items():
        if outcomes:
            scores[f"{name}_ece"] = outcomes.ece()
    return {"rows": len(marks)} | {name: float(value) for name, value in scores.items()}


def intent_outcomes(marks: Sequence[Mark]) -> Outcomes | None:
    answered = (m for m in marks if m.counts.intents and m.answer.intent is not None)
    return Outcomes.of([(m.answer.confidence, m.counts.intent_hits) for m in answered])


def slot_outcomes(marks: Sequence[Mark]) -> Outcomes | None:
    """Of the predicted slots that slot F1 counts."""
    return Outcomes.of(
        [
            (slot.confidence, span in m.hits)
            for m in marks
            for slot, span in zip(m.answer.slots, m.spans, strict=True)
            if m.counts.slots and span in m.scored
        ]
    )


def intent_f1s(marks: Sequence[Mark]) -> dict[str, tuple[float, int]]:
    """The F1 and support of each intent that is a reference or a prediction."""
    pairs = [(m.reference.example.intent, m.answer.intent) for m in marks if m.counts.intents]
    return _f1s([a for a, _ in pairs], [b for _, b in pairs if b], [a for a, b in pairs if a == b])


def slot_f1s(marks: Sequence[Mark]) -> dict[str, tuple[float, int]]:
    marks = [m for m in marks if m.counts.slots]
    return _f1s(
        [span.type for m in marks for span in m.reference.spans],
        [span.type for m in marks for span in m.scored],
        [span.type for m in marks for span in m.hits],
    )


def _f1s(*labels: list) -> dict[str, tuple[float, int]]:
    wanted, given, hits = map(Counter, labels)
    return {
        name: (2 * hits[name] / (wanted[name] + given[name]), wanted[name])
        for name in wanted + given
    }
