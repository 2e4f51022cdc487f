"""Scores a model, or any system's predictions, alone or against a baseline."""

import dataclasses
import functools
import math
from typing import TYPE_CHECKING, Any, Self

from jaxslu.data import Example
from jaxslu.data.matching import match_rows
from jaxslu.report import Block, Table
from jaxslu.report.verdict import Gain
from jaxslu.slu import tables, verdict
from jaxslu.slu.predictions import PredictedSlot, Prediction
from jaxslu.slu.references import References
from jaxslu.slu.scores import Heads, Mark, mark, score

if TYPE_CHECKING:
    from jaxslu.slu.model import Model


@dataclasses.dataclass(frozen=True)
class SluEvaluation:
    rows_name: str  # Which rows these are, such as "test".
    marks: dict[str, list[Mark]]  # Under "transcript", "asr" and "nbest", where there are any.
    unseen: dict[str, list[str]]  # Labels of these rows that the model never learned.
    baseline: "SluEvaluation | None" = None
    margin: float = 0.0

    def against(self, baseline: Self, margin: float) -> Self:
        return dataclasses.replace(self, baseline=baseline, margin=margin)

    @functools.cached_property
    def simulated(self) -> bool:
        return any(m.reference.example.simulated for m in self.marks.get("asr", ()))

    @functools.cached_property
    def scores(self) -> dict[str, dict[str, Any]]:
        scores = {view: score(marks, view != "transcript") for view, marks in self.marks.items()}
        heard = {m.reference.row for m in self.marks.get("asr", ())}
        paired = [m for m in self.marks.get("transcript", ()) if m.reference.row in heard]
        if paired and len(paired) < len(self.marks["transcript"]):
            scores["transcript_paired"] = score(paired, on_hypotheses=False)
        if self.simulated:
            scores["asr"]["simulated"] = True
        return scores

    @functools.cached_property
    def gains(self) -> dict[str, dict[str, Gain]]:
        rival = self.baseline.marks if self.baseline else {}
        return {view: verdict.gains(self.marks[view], rival[view]) for view in rival}

    @functools.cached_property
    def verdicts(self) -> dict[str, dict[str, Any]]:
        rival = self.baseline.scores["transcript"] if self.baseline else {}
        return {
            head: verdict.judge(head, self.gains, self.margin, self.simulated)
            for head, metric in verdict.HEADS.items()
            if metric in rival and metric in self.scores["transcript"]
        }

    def metrics(self) -> dict[str, Any]:
        metrics: dict[str, Any] = dict(self.scores)
        if self.rows_name == "dev":  # They chose the model, so nobody should take them for a test.
            metrics["split"] = "dev"
        if any(self.unseen.values()):
            metrics["unseen"] = self.unseen
        if self.baseline:
            metrics |= {"baseline": self.baseline.scores, "verdict": self.verdicts}
        return metrics

    def summary(self) -> Table:
        return tables.summary(self)

    def details(self) -> list[Block]:
        return tables.details(self)


def evaluate_model(model: "Model", references: References, nbest: bool = True) -> SluEvaluation:
    """`nbest` also reads the lists whole, if any has a second hypothesis."""
    views = {"transcript": references.transcript, "asr": references.asr}
    texts = [r.text for rows in views.values() for r in rows]
    with model.naming((r.example.source, [r.text]) for rows in views.values() for r in rows):
        answers = dict(zip(texts, model.predict(texts), strict=True))
    heads = Heads(bool(model.intents), bool(model.slot_types))
    marks = {
        view: [mark(r, answers[r.text], heads) for r in rows]
        for view, rows in views.items()
        if rows
    }
    if nbest and any(len(r.example.asr) > 1 for r in references.asr):
        marks["nbest"] = _mark_lists(model, references, heads)
    examples = [r.example for r in references.transcript]
    intents = {row.intent for row in examples if row.intent is not None and heads.intent}
    slot_types = {slot.type for row in examples for slot in row.slots or () if heads.slots}
    unseen = {
        "intents": sorted(intents - {*model.intents}),
        "slots": sorted(slot_types - {*model.slot_types}),
    }
    return SluEvaluation(references.name, marks, unseen)


def _mark_lists(model: "Model", references: References, heads: Heads) -> list[Mark]:
    """Each answer is marked on the hypothesis that it chose."""
    with model.naming((r.example.source, r.example.asr) for r in references.asr):
        marks, answers = [], model.predict(r.example.asr for r in references.asr)
    for first, answer in zip(references.asr, answers, strict=True):
        said = references.transcript[first.row]
        chosen = references.heard_as(said, answer.text) if answer.asr_index else first
        marks.append(mark(chosen, answer, heads))
    return marks


def evaluate_predictions(predictions: list[Example], references: References) -> SluEvaluation:
    """A prediction whose text is not its reference's was made on a hypothesis."""
    rows = [reference.example for reference in references.transcript]
    matched = match_rows(predictions, rows, references.normaliser)
    pairs = list(zip(references.transcript, matched, strict=True))
    heads = Heads(
        any(answer.intent is not None for answer in predictions),
        any(answer.slots is not None for answer in predictions),
    )
    on_hypotheses = any(answer.text != r.text for r, answer in pairs)
    marks: dict[str, list[Mark]] = {"transcript": [], "asr": []}
    for reference, answer in pairs:
        views = {"transcript": reference} if answer.text == reference.text else {}
        # The recogniser's flawless hypotheses are hypotheses too.
        if not views or (on_hypotheses and answer.text in reference.example.asr):
            views["asr"] = references.heard_as(reference, answer.text)
        for view, target in views.items():
            marks[view].append(mark(target, _as_prediction(answer), heads))
    return SluEvaluation(references.name, {k: rows for k, rows in marks.items() if rows}, {})


def _as_prediction(row: Example) -> Prediction:
    """The readers keep no confidences."""
    slots = tuple(
        PredictedSlot(start, end, kind, row.text[start:end], math.nan, resolved)
        for start, end, kind, resolved in row.slots or ()
    )
    return Prediction(row.text, row.intent, None, slots)
