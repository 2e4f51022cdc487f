"""Predicts intents and slots: one JSON line out for each line in, in order.

  echo "play some jazz" | jaxslu predict --model=runs/music/model
  jaxslu predict --model=runs/music/model --input=requests.jsonl

The input is plain text, or JSONL with a "text" in each row.
"""

import sys

from absl import flags

import jaxslu
from jaxslu import cli

command = cli.Command(__doc__)
MODEL = flags.DEFINE_string("model", None, "A model folder.", flag_values=command.flags)
INPUT = flags.DEFINE_string(
    "input", None, "A file to read instead of standard input.", flag_values=command.flags
)


def main(arguments: list[str]) -> None:
    cli.refuse_arguments(arguments)
    folder = cli.required(MODEL)

    import orjson

    from jaxslu.batches.words import require_short
    from jaxslu.compiling import keep_compiled_programs
    from jaxslu.data.requests import request_batches

    keep_compiled_programs()
    model = jaxslu.load(folder)
    for rows in request_batches(INPUT.value):
        for row in rows:
            require_short(model.spec.normaliser.forms(row.text), row.source)
        for row, prediction in zip(rows, model.predict(row.text for row in rows), strict=True):
            names = {key: getattr(row, key) for key in ("id", "group", "domain")}
            record = {key: name for key, name in names.items() if name} | prediction.to_json()
            sys.stdout.buffer.write(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))
        sys.stdout.flush()


if __name__ == "__main__":
    command.run(main)
