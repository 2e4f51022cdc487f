"""Marks predictions of intents and slots."""

import itertools
import math
import statistics
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np

from jaxslu.data import Example
from jaxslu.data.labels import is_out_of_scope
from jaxslu.data.records import to_record
from jaxslu.report.blocks import Cases, Table
from jaxslu.slu.advice import about_intents, lost_words
from jaxslu.slu.cases import cases
from jaxslu.slu.predictions import PredictedSlot, Prediction
from jaxslu.slu.references import extent, reference_of, spans_of, values_of
from jaxslu.tasks import Guess, Head, Mark, Scorer, Tally
from jaxslu.tasks.records import Json
from jaxslu.tasks.scorer import ASR, TRANSCRIPT, Request
from jaxslu.text import Normaliser

if TYPE_CHECKING:
    from jaxslu.slu.model import Model

RECALL, AUROC = "out_of_scope_recall", "out_of_scope_auroc"


class Answer(NamedTuple):
    prediction: Prediction
    has_intents: bool = True  # Whether the system gives any at all.
    has_slots: bool = True
    has_foreign: bool = False  # Whether one of its intents is for requests out of scope.

    @property
    def text(self) -> str:
        return self.prediction.text


class SluScorer(Scorer[Example, "Model", Answer]):
    metrics: ClassVar = {
        "intent_accuracy": "intent accuracy",
        "slot_f1": "slot F1",
        "slot_value_f1": "slot value F1",
        "frame_accuracy": "frame accuracy",
        RECALL: "out-of-scope recall",
    }
    heads: ClassVar = {"intent": Head("intent_accuracy"), "slots": Head("slot_f1", "slot_value_f1")}
    chosen_by = ("intent_accuracy", "slot_f1")
    on_hypotheses_only = ("slot_value_f1",)
    wanted = "labels of the kind that was predicted"
    reads_lists = True

    def answers(
        self, model: "Model", requests: Sequence[Request], sources: Sequence[str]
    ) -> list[Answer]:
        texts = ([own] if isinstance(own, str) else own for own in requests)
        with model.naming(zip(sources, texts, strict=True)):
            found = model.predict(requests)
        has = bool(model.intents), bool(model.slot_types), any(map(is_out_of_scope, model.intents))
        return [Answer(own, *has) for own in found]

    def given(self, predictions: Sequence[Example]) -> Iterator[Answer]:
        """The readers keep no confidences."""
        has_intents = any(row.intent is not None for row in predictions)
        has_slots = any(row.slots is not None for row in predictions)
        has_foreign = any(is_out_of_scope(row.intent) for row in predictions)
        for row in predictions:
            slots = tuple(
                PredictedSlot(start, end, kind, row.text[start:end], math.nan, resolved)
                for start, end, kind, resolved in row.slots or ()
            )
            yield Answer(
                Prediction(row.text, row.intent, None, slots), has_intents, has_slots, has_foreign
            )

    def mark(self, row: Example, answer: Answer) -> list[Mark]:
        marks = []
        is_foreign = answer.has_intents and is_out_of_scope(row.intent)
        if is_foreign and not answer.has_foreign:  # It has no right intent to give.
            return [Mark({RECALL: (_rejects(answer.prediction), 1)})]
        if answer.has_intents and row.intent is not None:
            marks.append(_mark_intent(row.intent, answer.prediction))
        if answer.has_slots and row.slots is not None:
            marks.append(_mark_slots(row, answer.prediction, self.normaliser))
        ratios = {name: pair for mark in marks for name, pair in mark.ratios.items()}
        if marks:
            exact = (ratios.get(name, (0, 0)) for name in ("intent_accuracy", "slot_value_f1"))
            ratios["frame_accuracy"] = all(above == below for above, below in exact), 1
        if is_foreign:
            ratios[RECALL] = _rejects(answer.prediction), 1
        wanted, given = [w for m in marks for w in m.wanted], [g for m in marks for g in m.given]
        return [Mark(ratios, wanted, given)]

    def records(self, row: Example, answer: Answer) -> tuple[Json, Json]:
        return to_record(row), answer.prediction.to_json()

    def labels(self, model: "Model") -> dict[str, list[str]]:
        return {"intent": model.intents, "slot": model.slot_types}

    def views(self, tally: Tally[Example, Answer]) -> dict[str, Tally[Example, Answer]]:
        """Row by row. A recogniser's flawless hypotheses are hypotheses too."""
        said = [answer.text == row.text for row, answer, _ in tally.rows]
        if all(said):
            return {TRANSCRIPT: tally}
        heard = [a.text != row.text or a.text in row.asr for row, a, _ in tally.rows]
        return {k: tally.only(own) for k, own in {TRANSCRIPT: said, ASR: heard}.items() if any(own)}

    def scores(self, tally: Tally[Example, Answer], view: str) -> dict[str, float]:
        scores = super().scores(tally, view)
        if intents := tally.labels.get("intent", {}).values():
            f1s, supports = [own.f1 for own in intents], [own.wanted for own in intents]
            scores["intent_f1"] = statistics.fmean(f1s, supports)
            scores["intent_macro_f1"] = statistics.fmean(f1s)
        answers: tuple[list[Prediction], ...] = [], []
        for row, answer, _ in tally.rows:
            if row.intent is not None and answer.has_intents:
                answers[is_out_of_scope(row.intent)].append(answer.prediction)
        if all(answers):
            scores["false_rejections"] = statistics.fmean(map(_rejects, answers[0]))
            if any(own.confidence for own in answers[0]):
                sure = ([own.confidence or 0 for own in kind] for kind in answers)
                scores[AUROC] = _auroc(*sure)
        return scores

    def notes(self, scores: Mapping[str, float], view: str) -> list[str]:
        if AUROC not in scores:
            return []
        rejected = f"{scores['false_rejections']:.1%} of the others are rejected"
        return [f"Out of scope, on {view}: AUROC {100 * scores[AUROC]:.2f}; {rejected}."]

    def advice(self, views: Mapping[str, Tally[Example, Answer]]) -> list[Table]:
        answered = {
            view: [(row, own.prediction) for row, own, _ in tally.rows]
            for view, tally in views.items()
        }
        real = [own for own in answered.get(ASR, ()) if not own[0].simulated]
        tables = about_intents(answered[TRANSCRIPT], self.normaliser)
        return [own for own in (*tables, lost_words(real, self.normaliser)) if own.rows]

    def details(self, tallies: Mapping[str, Tally[Example, Answer]], view: str) -> list[Cases]:
        shown = {
            name: [(own.row, own.answer.prediction, self.is_right(own)) for own in tally.rows]
            for name, tally in tallies.items()
        }
        return cases(shown, view, self.normaliser)


def _rejects(answer: Prediction) -> bool:
    return answer.out_of_scope or answer.intent is None or is_out_of_scope(answer.intent)


def _auroc(higher: Sequence[float], lower: Sequence[float]) -> float:
    """The chance that one of the first exceeds one of the second; a tie counts half."""
    ranked = np.sort(lower)
    below = np.searchsorted(ranked, higher) + np.searchsorted(ranked, higher, "right")
    return float(below.mean() / 2 / len(lower))


def _mark_intent(intent: str, answer: Prediction) -> Mark:
    hit = answer.intent == intent
    sure = answer.confidence
    if sure is not None and answer.out_of_scope and is_out_of_scope(answer.intent):
        sure = 1 - sure
    given = [Guess("intent", answer.intent, hit, sure)] if answer.intent else []
    return Mark({"intent_accuracy": (hit, 1)}, [("intent", intent)], given)


def _mark_slots(row: Example, answer: Prediction, normaliser: Normaliser) -> Mark:
    """Slot F1 does not blame a model for a misheard value, and slot value F1 does."""
    text, slots = answer.text, answer.slots
    reference = reference_of(row, text, normaliser)
    spans = spans_of(slots, reference.words)
    scored = [span for span in spans if reference.unknown.isdisjoint(range(span.start, span.end))]
    found = values_of(slots, text, reference.words, normaliser)
    if text == row.text:
        extents = {extent(slot, text) for slot in row.slots or ()}
        exact = [extent(slot, text) in extents for slot in slots]
    else:  # A recogniser writes no brackets, so a hypothesis can only have the value as it is said.
        exact = [value in reference.values for value in found]
    hits = {*itertools.compress(spans, exact)} & {*scored} & {*reference.spans}
    # The right words with the wrong edges are a wrong value.
    values = Counter(
        value if span in hits or span not in reference.spans else (*value, "")
        for value, span in zip(found, spans, strict=True)
    )
    if not (total := values.total() + reference.values.total()):
        return Mark({})
    ratios = {
        "slot_f1": (2 * len(hits), len(scored) + len(reference.spans)),
        "slot_value_f1": (2 * (values & reference.values).total(), total),
    }
    given = [
        Guess("slot", span.type, span in hits, slot.confidence)
        for slot, span in zip(slots, spans, strict=True)
        if span in scored
    ]
    return Mark(ratios, [("slot", span.type) for span in reference.spans], given)
