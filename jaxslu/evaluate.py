"""Scores a model, or any system's predictions, on transcripts and on hypotheses.

jaxslu evaluate --data=test.jsonl --model=runs/new/model --baseline=runs/old/model
jaxslu evaluate --data=test.jsonl --predictions=theirs.jsonl --json
"""

import json
from typing import TYPE_CHECKING

from absl import flags

import jaxslu
from jaxslu import cli
from jaxslu.errors import UserError

if TYPE_CHECKING:
    from jaxslu.slu.evaluation import SluEvaluation

command = cli.Command(__doc__)
DATA = flags.DEFINE_string(
    "data", None, "The reference rows, in any readable format.", flag_values=command.flags
)
MODEL = flags.DEFINE_string("model", None, "A model folder.", flag_values=command.flags)
BASELINE = flags.DEFINE_string(
    "baseline", None, "A second model folder, for a verdict.", flag_values=command.flags
)
PREDICTIONS = flags.DEFINE_string(
    "predictions",
    None,
    "Instead of a model: one prediction for each row, matched by id or else by line.",
    flag_values=command.flags,
)
LANGUAGE = flags.DEFINE_string(
    "language", "en", "Of --predictions; a model knows its own.", flag_values=command.flags
)
MARGIN = flags.DEFINE_float(
    "margin",
    None,
    "What a more robust model may lose on transcripts. Unset: the config key verdict_margin's "
    "default.",
    lower_bound=0,
    upper_bound=1,
    flag_values=command.flags,
)
JSON = flags.DEFINE_bool("json", False, "Print JSON, not a table.", flag_values=command.flags)


def main(arguments: list[str]) -> None:
    cli.refuse_arguments(arguments)
    if bool(MODEL.value) == bool(PREDICTIONS.value) or (BASELINE.value and not MODEL.value):
        raise UserError("give either --model (with --baseline, if you like) or --predictions")

    from jaxslu.report import render_table

    result = _evaluate(cli.required(DATA))
    if not result.summary().rows:
        raise UserError(f"{DATA.value} has no labels of the kind that was predicted")
    print(json.dumps(result.metrics(), indent=2) if JSON.value else render_table(result.summary()))


def _evaluate(path: str) -> "SluEvaluation":
    from jaxslu.compiling import keep_compiled_programs
    from jaxslu.config import defaults
    from jaxslu.data import read_examples
    from jaxslu.slu.evaluation import evaluate_model, evaluate_predictions
    from jaxslu.slu.references import References
    from jaxslu.text import Normaliser

    examples = read_examples(path)
    if PREDICTIONS.value:
        references = References(examples, Normaliser(LANGUAGE.value), path)
        return evaluate_predictions(read_examples(PREDICTIONS.value), references)
    keep_compiled_programs()
    models = [jaxslu.load(folder) for folder in (MODEL.value, BASELINE.value) if folder]
    references = References(examples, models[0].spec.normaliser, path)
    result, *baseline = (evaluate_model(model, references) for model in models)
    margin = defaults().verdict_margin if MARGIN.value is None else MARGIN.value
    return result.against(baseline[0], margin) if baseline else result


if __name__ == "__main__":
    command.run(main)
