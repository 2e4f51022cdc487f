"""Scores models on what each recogniser heard, and extraction under each kind of punctuation."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from jaxslu.data import Example
from jaxslu.data.documents import Document, spoken
from jaxslu.errors import UserError
from jaxslu.extraction.rows import scored_rows as scored_documents
from jaxslu.extraction.scores import tally
from jaxslu.extraction.value_mentions import MIN_TEXT_MATCH
from jaxslu.report.bootstrap import resampled_sums
from jaxslu.slu.evaluation import evaluate_model
from jaxslu.slu.references import References
from jaxslu.slu.rows import scored_rows
from jaxslu.slu.scores import Counts, count_table, score
from jaxslu.studies import findings
from jaxslu.studies.findings import ALL, AUTO, PERIOD, PERIOD_COMMA, Draws, Grid
from jaxslu.studies.recognisers import gather
from jaxslu.text import CONDITIONS, read_marked, transfer

log = logging.getLogger(__name__)

METRICS = {"extraction": ("evs", "rvs"), "slu": ("intent_accuracy", "slot_value_f1")}
_COPIED = dict(zip((ALL, PERIOD_COMMA, PERIOD), CONDITIONS, strict=True))

# One model's scores on one recogniser's output: by condition, then by metric, with "wer".
Column = dict[str, dict[str, Draws]]


class Plan(NamedTuple):
    data: str
    task: str
    models: Sequence[Any]  # The model, then any baseline.
    punctuators: Mapping[str, Any]  # By condition.
    asr: Sequence[str] = ()
    wers: Sequence[float] = ()
    seed: int = 0
    min_text_match: float | None = None


def conduct(plan: Plan) -> dict[str, Any]:
    """The results, as `study.json` holds them."""
    is_extraction, normaliser = plan.task == "extraction", plan.models[0].spec.normaliser
    read: list[Any] = scored_documents(plan.data) if is_extraction else scored_rows(plan.data)
    kept, recognisers = gather(read, plan.asr, plan.wers, normaliser, plan.seed)
    rows = [read[at] for at in kept]
    heard = [[each.heard[at] for at in kept] for each in recognisers]
    run = _extraction_columns if is_extraction else _slu_columns
    columns = list(tqdm(run(plan, rows, heard), total=len(heard), unit="recogniser"))
    order = np.argsort([_wer(column[0])[0] for column in columns], kind="stable")
    grid, *baseline = (_grid([own[at] for at in order]) for own in zip(*columns, strict=True))
    results = {
        "task": plan.task,
        "rows": len(rows),
        "rows_left_out": len(read) - len(rows),
        "recognisers": [
            {"name": recognisers[at].name, "simulated": recognisers[at].simulated, "wer": wer}
            for at, wer in zip(order, grid.wer[:, 0].tolist(), strict=True)
        ],
        **findings.analyse(grid),
    }
    if baseline:
        results["baseline"] = findings.analyse(baseline[0])
        results["gains"] = findings.gains(grid, baseline[0])
    return results


def _extraction_columns(
    plan: Plan, documents: list[Document], heard: list[list[str]]
) -> Iterator[list[Column]]:
    normaliser = plan.models[0].spec.normaliser
    least = MIN_TEXT_MATCH if plan.min_text_match is None else plan.min_text_match
    if not all(model.spec.spoken for model in plan.models):
        log.warning("A model was trained on cased text, but the study gives it spoken form.")
    references = [spoken(document, normaliser) for document in documents]
    if not any(reference.entities for reference in references):
        raise UserError(f"{plan.data} has no entities; the study needs annotated documents")
    marked = [read_marked(document.text, normaliser) for document in documents]

    def column(model: Any, texts: dict[str, list[str]]) -> Column:
        # The conditions often leave a short document the same.
        distinct = list(dict.fromkeys(text for own in texts.values() for text in own))
        found = dict(zip(distinct, model.predict(distinct), strict=True))
        cells = {}
        for condition, own in texts.items():
            scored = tally(references, [found[text] for text in own], normaliser, least)
            cells[condition] = _chosen(plan, scored.samples(), scored.scores())
        return cells

    for hypotheses in heard:
        words = list(map(normaliser.forms, hypotheses))
        texts = {
            name: [transfer(*pair, condition) for pair in zip(marked, words, strict=True)]
            for name, condition in _COPIED.items()
        }
        for name, punctuator in plan.punctuators.items():
            texts[name] = [each.punctuated for each in punctuator.predict(map(" ".join, words))]
            if name == AUTO and any("," in text for text in texts[name]):
                raise UserError("--auto_period predicts commas; give that model as --punctuation")
        yield [column(model, texts) for model in plan.models]


def _slu_columns(plan: Plan, rows: list[Example], heard: list[list[str]]) -> Iterator[list[Column]]:
    def column(model: Any, references: References) -> Column:
        marks = evaluate_model(model, references).marks["asr"]
        errors = [(mark.reference.errors, len(mark.reference.said)) for mark in marks]
        groups = [mark.reference.group for mark in marks]
        *counts, wrong, words = resampled_sums(np.hstack([count_table(marks), errors]), groups).T
        draws = {name: getattr(Counts(*counts), name) for name in METRICS["slu"]}
        draws["wer"] = wrong / np.maximum(words, 1)
        return {"Hypotheses": _chosen(plan, draws, score(marks, on_hypotheses=True))}

    for hypotheses in heard:
        own = [row._replace(asr=(text,)) for row, text in zip(rows, hypotheses, strict=True)]
        references = References(own, plan.models[0].spec.normaliser, plan.data)
        yield [column(model, references) for model in plan.models]


def _chosen(plan: Plan, draws: dict[str, Draws], defined: Mapping[str, Any]) -> dict[str, Draws]:
    """The study's metrics that the data has labels for."""
    if not (names := [name for name in METRICS[plan.task] if name in defined]):
        raise UserError(f"{plan.data} has no labels of the kind that the model predicts")
    return {name: draws[name] for name in (*names, "wer")}


def _wer(column: Column) -> Draws:
    return next(iter(column.values()))["wer"]


def _grid(columns: list[Column]) -> Grid:
    cells = [cell for column in columns for cell in column.values()]
    metrics = [name for name in cells[0] if name != "wer" and all(name in cell for cell in cells)]
    scores = {
        metric: {name: np.array([c[name][metric] for c in columns]) for name in columns[0]}
        for metric in metrics
    }
    return Grid(np.array(list(map(_wer, columns))), scores)
