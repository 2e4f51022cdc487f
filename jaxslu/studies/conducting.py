"""Scores models on what each recogniser heard, and extraction under each kind of punctuation."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from jaxslu.config import Config
from jaxslu.data.documents.spoken_form import spoken
from jaxslu.errors import UserError
from jaxslu.studies import findings
from jaxslu.studies.findings import ALL, AUTO, PERIOD, PERIOD_COMMA, Grid, Results, System
from jaxslu.studies.recognisers import gather
from jaxslu.tasks import Options, Task
from jaxslu.tasks.bootstrap import Draws
from jaxslu.tasks.evaluation import tally_requests
from jaxslu.tasks.options import Punctuator
from jaxslu.tasks.scorer import Model
from jaxslu.tasks.tally import WER
from jaxslu.text import CONDITIONS, Marked, read_marked, transfer

METRICS = {"extraction": ("evs", "rvs"), "slu": ("intent_accuracy", "slot_value_f1")}
_COPIED = dict(zip((ALL, PERIOD_COMMA, PERIOD), CONDITIONS, strict=True))

# One model's scores on one recogniser's output: by condition, then by metric, with WER.
Column = dict[str, dict[str, Draws]]


class Plan(NamedTuple):
    data: str
    task: Task
    models: Sequence[Model]  # The model, then any baseline.
    punctuators: Mapping[str, Punctuator]  # By condition.
    asr: Sequence[str] = ()
    wers: Sequence[float] = ()
    seed: int = 0
    options: Options = Options()


def conduct(plan: Plan) -> Results:
    task, normaliser = plan.task, plan.models[0].normaliser
    scorer, read = task.scorer(normaliser, plan.options), task.reader(Config()).scored(plan.data)
    kept, recognisers = gather(read, plan.asr, plan.wers, normaliser, plan.seed)
    rows, marked = [read[at] for at in kept], []
    if task.name == "extraction":
        marked = [read_marked(row.text, normaliser) for row in rows]
        rows = [spoken(row, normaliser) for row in rows]

    def column(model: Model, texts: Mapping[str, list[str]]) -> Column:
        tallies = tally_requests(scorer, model, {name: (rows, own) for name, own in texts.items()})
        scorer.require_labels(tallies.values(), plan.data)
        return {
            name: tally.samples([*filter(tally.ratios.__contains__, METRICS[task.name]), WER])
            for name, tally in tallies.items()
        }

    columns = []
    for recogniser in tqdm(recognisers, unit="recogniser"):
        heard = [recogniser.heard[at] for at in kept]
        texts = _conditions(marked, heard, plan.punctuators) if marked else {"Hypotheses": heard}
        columns.append([column(model, texts) for model in plan.models])
    order = np.argsort([_wer(own[0])[0] for own in columns], kind="stable")
    grid, *baseline = (_grid([own[at] for at in order]) for own in zip(*columns, strict=True))
    systems = [
        System(recognisers[at].name, recognisers[at].simulated, wer)
        for at, wer in zip(order, grid.wer[:, 0].tolist(), strict=True)
    ]
    results = Results(task.name, len(rows), len(read) - len(rows), systems, findings.analyse(grid))
    if not baseline:
        return results
    return results._replace(
        baseline=findings.analyse(baseline[0]), gains=findings.gains(grid, baseline[0])
    )


def _conditions(
    said: list[Marked], heard: list[str], punctuators: Mapping[str, Punctuator]
) -> dict[str, list[str]]:
    """The words that were heard, under each kind of punctuation."""
    words = list(map(said[0].normaliser.forms, heard))
    texts = {
        name: [transfer(*pair, condition) for pair in zip(said, words, strict=True)]
        for name, condition in _COPIED.items()
    }
    for name, punctuator in punctuators.items():
        texts[name] = [each.punctuated for each in punctuator.predict(map(" ".join, words))]
        if name == AUTO and any("," in text for text in texts[name]):
            raise UserError("--auto_period predicts commas; give that model as --punctuation")
    return texts


def _wer(column: Column) -> Draws:
    return next(iter(column.values()))[WER]


def _grid(columns: list[Column]) -> Grid:
    cells = [cell for column in columns for cell in column.values()]
    metrics = [name for name in cells[0] if name != WER and all(name in cell for cell in cells)]
    scores = {
        metric: {name: np.array([c[name][metric] for c in columns]) for name in columns[0]}
        for metric in metrics
    }
    return Grid(np.array(list(map(_wer, columns))), scores)
