"""Runs a model of any task: one JSON line out for each line in, in order.

  echo "play some jazz" | jaxslu predict --model=runs/music/model
  jaxslu predict --model=runs/music/model --input=requests.jsonl

The input is plain text, or JSONL with a "text" in each row. An intent and slot model also reads
rows that have only "asr", a recogniser's n-best list.
"""

import sys

from absl import flags

from jaxslu import cli, registry

command = cli.Command(__doc__)
MODEL = flags.DEFINE_string("model", None, "A model folder.", flag_values=command.flags)
INPUT = flags.DEFINE_string(
    "input", None, "A file to read instead of standard input.", flag_values=command.flags
)
JSON = flags.DEFINE_bool(
    "json", False, "Print JSON at a terminal too, not highlighted text.", flag_values=command.flags
)
OPTIONS = [
    flags.DEFINE_string(
        "punctuation",
        None,
        "Extraction: a punctuation model to run on the text first.",
        flag_values=command.flags,
    ),
]


def main(arguments: list[str]) -> None:
    cli.refuse_arguments(arguments)
    folder = cli.required(MODEL)

    from jaxslu.compiling import keep_compiled_programs

    keep_compiled_programs()
    task, model = registry.load(folder)
    options = {flag.name: flag.value for flag in OPTIONS if flag.present}
    for_people = sys.stdout.isatty() and not JSON.value and hasattr(registry.commands(task), "show")
    answer = registry.with_options(task, "show" if for_people else "predict", options)
    if "punctuation" in options:
        options["punctuation"] = registry.load_model(options["punctuation"], "punctuation")
    output = sys.stdout if for_people else sys.stdout.buffer
    for lines in answer(model, INPUT.value, **options):
        output.write(lines)
        output.flush()


if __name__ == "__main__":
    command.run(main)
