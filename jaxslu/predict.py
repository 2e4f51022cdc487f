"""Runs a model of any task: one JSON line out for each line in, in order.

  echo "play some jazz" | jaxslu predict --model=runs/music/model
  jaxslu predict --model=runs/music/model --input=requests.jsonl --threshold=0.7

The input is plain text, or JSON or CSV with a "text" in each row. An intent and slot model also
reads "asr", a recogniser's n-best list. A bad row gets a line with an "error", and status 1.
"""

import gc
import sys
from pathlib import Path

from jaxslu import cli, registry
from jaxslu.data.overwriting import protect_inputs
from jaxslu.data.reading import paused_gc
from jaxslu.tasks import Options

STDOUT = Path("/dev/stdout")

command = cli.Command(__doc__)
MODEL = command.text("model", None, "A model folder.")
INPUT = command.text("input", None, "A file to read instead of standard input.")
JSON = command.switch("json", False, "Print JSON at a terminal too, not highlighted text.")
OPTIONS = [
    command.switch(
        "asr",
        False,
        'Intents and slots: where a row has both, read its "asr" list instead of its "text".',
    ),
    command.integer("top_k", None, "Intents and slots: add this many readings."),
    command.words("intents", None, "Choose among these intents, as in a,b,c."),
    command.switch(
        "restrict_slots", False, "Allow only the slot types that the chosen intent had in training."
    ),
    command.number(
        "threshold",
        None,
        "Give no intent and no slots where the intent's confidence is below this.",
    ),
    command.text("punctuation", None, "Extraction: a punctuation model to run on the text first."),
]


def main(arguments: list[str]) -> None:
    cli.refuse_arguments(arguments)
    folder = cli.required(MODEL)

    if STDOUT.is_file():  # As after `>>`, which would feed the answers back in.
        protect_inputs("standard output", STDOUT, [INPUT.value or "/dev/stdin"])
    with paused_gc():  # What importing JAX makes lives to the end, so nothing need ever walk it.
        task, (model,) = cli.load_models(folder)
        gc.freeze()
    task.require(given := cli.given(*OPTIONS))
    if "punctuation" in given:
        given["punctuation"] = registry.load(given["punctuation"], "punctuation").model
    terminal = sys.stdout.isatty() and not JSON.value
    for lines in task.lines(model, INPUT.value, Options(**given), terminal):
        sys.stdout.buffer.write(lines)
        sys.stdout.flush()


if __name__ == "__main__":
    command.run(main)
