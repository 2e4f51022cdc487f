"""Scores a model, or any system's predictions, alone or against a baseline."""

import dataclasses
import functools
from typing import TYPE_CHECKING, Any, Self

from jaxslu.data import Example
from jaxslu.errors import DataError
from jaxslu.report import Block, Table
from jaxslu.slu import tables, verdict
from jaxslu.slu.references import References
from jaxslu.slu.scores import Heads, Mark, mark, score

if TYPE_CHECKING:
    from jaxslu.slu.model import Model


@dataclasses.dataclass(frozen=True)
class SluEvaluation:
    rows_name: str  # Which rows these are, such as "test".
    marks: dict[str, list[Mark]]  # Under "transcript" and "asr", where there are any.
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
        scores = {view: score(marks, view == "asr") for view, marks in self.marks.items()}
        heard = {m.reference.row for m in self.marks.get("asr", ())}
        paired = [m for m in self.marks.get("transcript", ()) if m.reference.row in heard]
        if paired and len(paired) < len(self.marks["transcript"]):
            scores["transcript_paired"] = score(paired, on_hypotheses=False)
        if self.simulated:
            scores["asr"]["simulated"] = True
        return scores

    @functools.cached_property
    def gains(self) -> dict[str, dict[str, verdict.Gain]]:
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


def evaluate_model(model: "Model", references: References) -> SluEvaluation:
    views = {"transcript": references.transcript, "asr": references.asr}
    texts = list(dict.fromkeys(r.text for rows in views.values() for r in rows))
    answers = dict(zip(texts, model.predict(texts), strict=True))
    heads = Heads(bool(model.intents), bool(model.slot_types))
    marks = {
        view: [mark(r, answers[r.text].intent, answers[r.text].slots, heads) for r in rows]  # type: ignore[arg-type]
        for view, rows in views.items()
        if rows
    }
    examples = [r.example for r in references.transcript]
    intents = {row.intent for row in examples if row.intent is not None and heads.intent}
    slot_types = {slot.type for row in examples for slot in row.slots or () if heads.slots}
    unseen = {
        "intents": sorted(intents - {*model.intents}),
        "slots": sorted(slot_types - {*model.slot_types}),
    }
    return SluEvaluation(references.name, marks, unseen)


def evaluate_predictions(predictions: list[Example], references: References) -> SluEvaluation:
    """A prediction whose text is not its reference's was made on a hypothesis."""
    pairs = list(zip(references.transcript, _match(predictions, references), strict=True))
    heads = Heads(
        any(answer.intent is not None for answer in predictions),
        any(answer.slots is not None for answer in predictions),
    )
    on_hypotheses = any(answer.text != r.text for r, answer in pairs)
    marks: dict[str, list[Mark]] = {"transcript": [], "asr": []}
    for reference, answer in pairs:
        views = {"transcript": reference} if answer.text == reference.text else {}
        # The recogniser's flawless hypotheses are hypotheses too.
        if not views or (on_hypotheses and reference.example.asr[:1] == (answer.text,)):
            views["asr"] = references.heard_as(reference, answer.text)
        for view, target in views.items():
            marks[view].append(mark(target, answer.intent, answer.slots or (), heads))
    return SluEvaluation(references.name, {k: rows for k, rows in marks.items() if rows}, {})


def _match(predictions: list[Example], references: References) -> list[Example]:
    """One prediction for each reference: by id if both sides have ids, else by line."""
    examples = [reference.example for reference in references.transcript]
    if any(row.id for row in predictions):  # `predict` answers even a blank line between rows.
        predictions = [row for row in predictions if row.id or row.text.strip()]
    if any(row.id is None for row in (*examples, *predictions)):
        if len(predictions) != len(examples):
            extra = max(predictions, examples, key=len)[min(len(predictions), len(examples))]
            raise DataError(
                f"{extra.source}: {len(predictions):,} predictions for {len(examples):,} "
                "reference rows; without ids on both sides they must match line by line"
            )
        return predictions
    wanted, given = _by_id(examples), _by_id(predictions)
    for rows, others, lack in [(wanted, given, "prediction"), (given, wanted, "reference row")]:
        if lonely := [row for key, row in rows.items() if key not in others]:
            raise DataError(
                f"{lonely[0].source}: no {lack} has the id {lonely[0].id!r} "
                f"({len(lonely):,} such ids); both files must cover the same rows"
            )
    return [given[key] for key in wanted]


def _by_id(rows: list[Example]) -> dict[str | None, Example]:
    found: dict[str | None, Example] = {}
    for row in rows:
        if found.setdefault(row.id, row) is not row:
            raise DataError(f"{row.source}: the id {row.id!r} is also at {found[row.id].source}")
    return found
