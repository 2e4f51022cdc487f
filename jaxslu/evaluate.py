"""Scores a model of any task, or any system's predictions.

  jaxslu evaluate --data=test.jsonl --model=runs/new/model --baseline=runs/old/model
  jaxslu evaluate --data=test.jsonl --predictions=theirs.jsonl --json

Intents and slots are scored on transcripts, on the best hypotheses and on whole n-best lists.
"""

import json
import sys
from typing import Any

from absl import flags

from jaxslu import cli, registry
from jaxslu.errors import UserError

WORSE = 3  # The exit status of --fail_if_worse; 1 and 2 are for mistakes.

command = cli.Command(__doc__)
DATA = flags.DEFINE_string(
    "data",
    None,
    "The references; of several splits, the test one.",
    flag_values=command.flags,
)
MODEL = flags.DEFINE_string("model", None, "A model folder.", flag_values=command.flags)
BASELINE = flags.DEFINE_string(
    "baseline", None, "A second model folder, to compare with.", flag_values=command.flags
)
PREDICTIONS = flags.DEFINE_string(
    "predictions",
    None,
    "Instead of a model: one prediction for each row, matched by id or else by line.",
    flag_values=command.flags,
)
JSON = flags.DEFINE_bool("json", False, "Print JSON, not a table.", flag_values=command.flags)
FAIL_IF_WORSE = flags.DEFINE_bool(
    "fail_if_worse",
    False,
    f"Intents and slots: exit with status {WORSE} if the model is worse than --baseline.",
    flag_values=command.flags,
)
OPTIONS: list[flags.FlagHolder[Any]] = [
    flags.DEFINE_float(
        "margin",
        None,
        "What the model may lose to --baseline, as a fraction. Unset: the default of the config "
        "key verdict_margin.",
        lower_bound=0,
        upper_bound=1,
        flag_values=command.flags,
    ),
    flags.DEFINE_string(
        "errors",
        None,
        "Intents and slots: write the wrong rows to this file, as JSONL.",
        flag_values=command.flags,
    ),
    flags.DEFINE_string(
        "language", "en", "Of --predictions; a model knows its own.", flag_values=command.flags
    ),
    flags.DEFINE_float(
        "min_text_match",
        None,
        "Extraction: the share of a mention's letters and digits that must match; 0.5 if unset. "
        "See docs/study.md.",
        lower_bound=0,
        upper_bound=1,
        flag_values=command.flags,
    ),
]


def main(arguments: list[str]) -> None:
    cli.refuse_arguments(arguments)
    data = cli.required(DATA)
    if bool(MODEL.value) == bool(PREDICTIONS.value) or (BASELINE.value and not MODEL.value):
        raise UserError("give either --model (with --baseline, if you like) or --predictions")
    if FAIL_IF_WORSE.value and not BASELINE.value:
        raise UserError("--fail_if_worse needs --baseline, the model to compare with")

    from jaxslu.data.overwriting import protect_inputs
    from jaxslu.report import render_table

    inputs = data, MODEL.value, BASELINE.value, PREDICTIONS.value
    protect_inputs("--errors", command.flags.errors, inputs)
    task, models = _load(data)
    if FAIL_IF_WORSE.value and not hasattr(registry.commands(task), "regressions"):
        raise UserError(f"--fail_if_worse does not apply to the {task} task; leave it out")
    options = {flag.name: flag.value for flag in OPTIONS if flag.present}
    result = registry.with_options(task, "evaluate", options)(data, models, PREDICTIONS.value)
    if not result.summary().rows:
        raise UserError(f"{data} has no labels of the kind that was predicted")
    print(json.dumps(result.metrics(), indent=2) if JSON.value else render_table(result.summary()))
    if FAIL_IF_WORSE.value and (losses := registry.commands(task).regressions(result)):
        print(f"Worse than the baseline: {'; '.join(losses)}.", file=sys.stderr)
        sys.exit(WORSE)


def _load(data: str) -> tuple[str, list[Any]]:
    """The task, and the model with its baseline; no models for --predictions."""
    if not MODEL.value:
        return registry.task_of_files(data, cli.required(PREDICTIONS)), []

    from jaxslu.runtime.compiling import keep_compiled_programs

    keep_compiled_programs()
    task, model = registry.load(MODEL.value)
    return task, [model, registry.load_model(BASELINE.value, task)] if BASELINE.value else [model]


if __name__ == "__main__":
    command.run(main)
