"""What `predict` and `evaluate` do with intents and slots."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import orjson

from jaxslu.batches.words import require_short
from jaxslu.data import read_examples
from jaxslu.data.requests import request_batches
from jaxslu.slu.evaluation import SluEvaluation, evaluate_model, evaluate_predictions
from jaxslu.slu.references import References
from jaxslu.text import Normaliser

if TYPE_CHECKING:
    from jaxslu.slu.model import Model


def predict(model: "Model", path: str | None) -> Iterator[bytes]:
    for rows in request_batches(path):
        for row in rows:
            require_short(model.spec.normaliser.forms(row.text), row.source)
        lines = []
        for row, prediction in zip(rows, model.predict(row.text for row in rows), strict=True):
            names = {key: getattr(row, key) for key in ("id", "group", "domain")}
            record = {key: name for key, name in names.items() if name} | prediction.to_json()
            lines.append(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))
        yield b"".join(lines)


def evaluate(
    data: str,
    models: list["Model"],
    predictions: str | None,
    language: str = "en",
    margin: float | None = None,
) -> SluEvaluation:
    from jaxslu.config import defaults

    examples = read_examples(data)
    if predictions:
        references = References(examples, Normaliser(language), data)
        return evaluate_predictions(read_examples(predictions), references)
    references = References(examples, models[0].spec.normaliser, data)
    result, *baseline = (evaluate_model(model, references) for model in models)
    margin = defaults().verdict_margin if margin is None else margin
    return result.against(baseline[0], margin) if baseline else result
