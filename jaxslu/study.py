"""Measures what recognition errors and missing punctuation cost a model. See docs/study.md.

  jaxslu study --data=test.json --model=runs/ie/model --auto_period=runs/trigram/model \\
      --punctuation=runs/marks/model
  jaxslu study --data=test.json --model=runs/ie/model --asr=ours.jsonl --asr=theirs.jsonl
  jaxslu study --data=music:test --model=runs/music/model

It prints tables, and writes them with their figures to study.html and study.json.
"""

import json
from pathlib import Path

import jaxslu
from jaxslu import cli
from jaxslu.data.files import replacing
from jaxslu.data.overwriting import protect_inputs
from jaxslu.errors import UserError
from jaxslu.report import render_table
from jaxslu.report.page import render_page
from jaxslu.studies import conducting, report
from jaxslu.studies.conducting import METRICS, Plan
from jaxslu.studies.findings import AUTO, NEURAL
from jaxslu.tasks import Options
from jaxslu.tasks.cache import digest

command = cli.Command(__doc__)
FLAGS = command.flags
command.text("data", None, "Annotated documents or utterances.", required=True)
command.text("model", None, "An extraction, or intent and slot, model.", required=True)
command.text("baseline", None, "A second model, to compare with.")
command.repeated("asr", [], "A recogniser's output for --data. Repeatable.")
command.words(
    "wers",
    None,
    "Error rates to simulate. Unset: 0.076,0.108,0.177,0.241, unless you give hypotheses.",
)
command.integer("seed", 0, "Of simulated errors.")
command.text("auto_period", None, "Extraction: a trigram punctuation model.")
command.text("punctuation", None, "Extraction: a neural punctuation model.")
command.number(
    "min_text_match",
    None,
    "Extraction: the share of a mention's letters and digits that must match; 0.5 if unset.",
    0,
    1,
)
command.text("output", None, "The folder to write to. Unset: one under runs/.")
command.switch("json", False, "Print JSON, not tables.")


def main(arguments: list[str]) -> None:
    cli.refuse_arguments(arguments)
    settings = {name: FLAGS[name].value for name in FLAGS if name not in ("output", "json")}
    folder = Path(FLAGS.output or f"runs/study-{digest(settings)[:8]}")
    page, numbers = folder / "study.html", folder / "study.json"
    models = FLAGS.model, FLAGS.baseline, FLAGS.auto_period, FLAGS.punctuation
    for path in (numbers, page):
        protect_inputs("--output", path, [FLAGS.data, *FLAGS.asr, *models])
    plan = _plan()
    folder.mkdir(parents=True, exist_ok=True)  # Before the work, in case it cannot be made.
    results = conducting.conduct(plan)
    as_json = json.dumps(results.to_json(), indent=2)
    html = render_page(f"jaxslu study: {FLAGS.data}", report.blocks(results), settings)
    for path, text in ((numbers, as_json), (page, html)):
        with replacing(path) as stream:
            stream.write(text.encode(errors="replace"))
    print(as_json if FLAGS.json else "\n\n".join(map(render_table, report.tables(results))))
    cli.log.info("The figures are in %s", page)


def _plan() -> Plan:
    from jaxslu.extraction.model import Model as Extractor

    try:
        wers = sorted({float(wer) for wer in FLAGS.wers or ()})
    except ValueError:
        raise UserError(f"--wers={','.join(FLAGS.wers)}: give fractions, such as 0.1,0.2") from None
    task, models = cli.load_models(FLAGS.model, FLAGS.baseline)
    if task.name not in METRICS:
        raise UserError(f"--model={FLAGS.model} is a {task.name} model; give it as --punctuation")
    for name in ("auto_period", "punctuation", "min_text_match"):
        if FLAGS[name].present and task.name != "extraction":
            raise UserError(f"--{name} does not apply to the {task.name} task; leave it out")
    if any(isinstance(own, Extractor) and not own.spec.spoken for own in models):
        cli.log.warning("A model was trained on cased text, but the study gives it spoken form.")
    folders = {AUTO: FLAGS.auto_period, NEURAL: FLAGS.punctuation}
    punctuators = {k: jaxslu.load(path, "punctuation") for k, path in folders.items() if path}
    options = Options(**cli.given(FLAGS["min_text_match"]))
    return Plan(FLAGS.data, task, models, punctuators, FLAGS.asr, wers, FLAGS.seed, options)


if __name__ == "__main__":
    command.run(main)
