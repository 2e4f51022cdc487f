"""Scores a model of any task, or any system's predictions.

  jaxslu evaluate --data=test.jsonl --model=runs/new/model --baseline=runs/old/model
  jaxslu evaluate --data=test.jsonl --predictions=theirs.jsonl --json

Intents and slots are scored on transcripts, on the best hypotheses and on whole n-best lists.
"""

import json
import sys

from jaxslu import cli, registry
from jaxslu.config import Config
from jaxslu.data.files import write_records
from jaxslu.data.overwriting import protect_inputs
from jaxslu.errors import UserError
from jaxslu.report import render_table
from jaxslu.tasks import Options
from jaxslu.tasks.evaluation import evaluate_model, evaluate_predictions
from jaxslu.tasks.tables import changes, summary
from jaxslu.text import Normaliser

WORSE = 3  # The exit status of --fail_if_worse; 1 and 2 are for mistakes.

command = cli.Command(__doc__)
DATA = command.text("data", None, "The references; of several splits, the test one.")
MODEL = command.text("model", None, "A model folder.")
BASELINE = command.text("baseline", None, "A second model folder, to compare with.")
PREDICTIONS = command.text(
    "predictions",
    None,
    "Instead of a model: one prediction for each row, matched by id or else by line.",
)
JSON = command.switch("json", False, "Print JSON, not a table.")
FAIL_IF_WORSE = command.switch(
    "fail_if_worse", False, f"Exit with status {WORSE} if the model is worse than --baseline."
)
MARGIN = command.number(
    "margin", Config.verdict_margin, "What the model may lose to --baseline, as a fraction.", 0, 1
)
ERRORS = command.text("errors", None, "Write the wrong rows to this file, as JSONL.")
LANGUAGE = command.text("language", "en", "Of --predictions; a model knows its own.")
MIN_TEXT_MATCH = command.number(
    "min_text_match",
    None,
    "Extraction: the share of a mention's letters and digits that must match; 0.5 if unset. "
    "See docs/extraction.md.",
    0,
    1,
)


def main(arguments: list[str]) -> None:
    cli.refuse_arguments(arguments)
    data = cli.required(DATA)
    if bool(MODEL.value) == bool(PREDICTIONS.value) or (BASELINE.value and not MODEL.value):
        raise UserError("give either --model (with --baseline, if you like) or --predictions")
    if FAIL_IF_WORSE.value and not BASELINE.value:
        raise UserError("--fail_if_worse needs --baseline, the model to compare with")

    protect_inputs("--errors", ERRORS.value, [data, MODEL.value, BASELINE.value, PREDICTIONS.value])
    if MODEL.value:
        task, models = cli.load_models(MODEL.value, BASELINE.value)
    else:
        task, models = registry.task_of_files(cli.required(PREDICTIONS), data), []
    task.require(given := cli.given(MIN_TEXT_MATCH))
    normaliser = models[0].normaliser if models else Normaliser(LANGUAGE.value)
    scorer = task.scorer(normaliser, Options(**given))
    rows = (reader := task.reader(Config())).scored(data)
    if PREDICTIONS.value:
        result = evaluate_predictions(scorer, reader.scored(PREDICTIONS.value), rows, data)
    else:
        result, *rival = (evaluate_model(scorer, model, rows, data, lists=True) for model in models)
        result = result.against(rival[0], MARGIN.value) if rival else result
    scorer.require_labels(result.views.values(), data)
    if ERRORS.value:
        write_records(ERRORS.value, result.mistakes(rows))
    if JSON.value:
        more = {"changed": list(result.changes())} if result.baseline else {}
        print(json.dumps(result.to_json() | more, indent=2))
    else:
        print(render_table(summary(result)))
        if FAIL_IF_WORSE.value and (changed := list(result.changes())):
            print(render_table(changes(result, changed)))
    if FAIL_IF_WORSE.value and (losses := result.regressions()):
        print(f"Worse than the baseline: {'; '.join(losses)}.", file=sys.stderr)
        sys.exit(WORSE)


if __name__ == "__main__":
    command.run(main)
