"""What `predict` and `evaluate` do with intents and slots."""

import itertools
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import orjson

from jaxslu.data import Example, to_record
from jaxslu.data.files import replacing
from jaxslu.data.requests import Failure, request_batches, with_error_lines
from jaxslu.errors import DataError
from jaxslu.slu import tables, verdict
from jaxslu.slu.evaluation import SluEvaluation, evaluate_model, evaluate_predictions
from jaxslu.slu.highlight import highlight
from jaxslu.slu.predictions import Prediction
from jaxslu.slu.references import References
from jaxslu.slu.rows import scored_rows
from jaxslu.text import Normaliser

if TYPE_CHECKING:
    from jaxslu.slu.model import Model


def predict(
    model: "Model",
    path: str | None,
    asr: bool = False,
    top_k: int | None = None,
    intents: list[str] | None = None,
    restrict_slots: bool = False,
    threshold: float = 0.0,
    terminal: bool = False,
) -> Iterator[bytes]:
    options: dict[str, Any] = {
        "top_k": top_k,
        "intents": intents,
        "restrict_slots": restrict_slots,
        "threshold": threshold,
    }
    model.predict([], **options)  # Refuses a bad option before anyone types a line.
    colour = not os.environ.get("NO_COLOR")

    def answer(rows: list[Example]) -> Iterator[bytes | Failure]:
        try:
            with model.naming((row.source, row.asr or [row.text]) for row in rows):
                answers = model.predict((row.asr or row.text for row in rows), **options)
        except DataError as error:  # Some text is too long for the model. Halving finds it.
            if half := len(rows) // 2:
                yield from itertools.chain(answer(rows[:half]), answer(rows[half:]))
            else:
                yield Failure(str(error), rows[0].id)
            return
        if terminal:
            yield "".join(highlight(answer, colour) for answer in answers).encode()
        else:
            yield b"".join(map(_answer_line, rows, answers))

    batches = request_batches(path, asr)
    return with_error_lines(
        batches, lambda run: (o for rows in run for o in answer(rows)), terminal
    )


def evaluate(
    data: str,
    models: list["Model"],
    predictions: str | None,
    language: str = "en",
    margin: float | None = None,
    errors: str | None = None,
) -> SluEvaluation:
    from jaxslu.config import defaults

    normaliser = models[0].spec.normaliser if models else Normaliser(language)
    references = References(scored_rows(data), normaliser, data)
    results = [evaluate_model(model, references) for model in models]
    if predictions:
        results = [evaluate_predictions(scored_rows(predictions), references)]
    result, *baseline = results
    if errors:
        with replacing(errors) as file:
            file.writelines(map(_line, _wrong_rows(result)))
    margin = defaults().verdict_margin if margin is None else margin
    return result.against(baseline[0], margin) if baseline else result


def regressions(result: SluEvaluation) -> list[str]:
    """Where the model is worse than its baseline, in words."""
    return [
        f"{tables.METRICS[name]} on {tables.view_name(result, view)} {100 * gain['gain']:+.2f}"
        for view, gains in result.gains.items()
        for name, gain in gains.items()
        if name in verdict.HEADS.values() and verdict.is_loss(gain, view, result.margin)
    ]


def _answer_line(row: Example, answer: Prediction) -> bytes:
    if row.id is row.group is row.domain is None:
        return _line(answer.to_json())
    names = {"id": row.id, "group": row.group, "domain": row.domain}
    return _line({key: name for key, name in names.items() if name} | answer.to_json())


def _wrong_rows(result: SluEvaluation) -> Iterator[dict[str, Any]]:
    """Each row once, in the native format, with its wrong predictions by the kind of input."""
    wrong: dict[int, dict[str, Any]] = {}
    for view, marks in result.marks.items():
        for mark in marks:
            if not mark.is_right:
                row = mark.reference.example
                fresh = to_record(row) | {"source": row.source, "wrong": {}}
                wrong.setdefault(mark.reference.row, fresh)["wrong"][view] = mark.answer.to_json()
    return (wrong[row] for row in sorted(wrong))


def _line(record: dict[str, Any]) -> bytes:
    return orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE)
