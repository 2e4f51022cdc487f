"""Writes an intent and slot model as StableHLO, with its vocabulary, to run without jaxslu.

  jaxslu export --model=runs/music/model --output=exported/music

The program takes any batch size and length, on CPU, GPU and TPU. See docs/export.md.
"""

from pathlib import Path

from jaxslu import cli, registry

command = cli.Command(__doc__)
MODEL = command.text("model", None, "A model folder.")
OUTPUT = command.text("output", None, "A new folder, or an earlier export to replace.")


def main(arguments: list[str]) -> None:
    cli.refuse_arguments(arguments)
    folder, output = cli.required(MODEL), Path(cli.required(OUTPUT))

    from jaxslu.data.overwriting import protect_inputs
    from jaxslu.slu.exporting import export_model

    protect_inputs("--output", output, [folder])
    for file in export_model(registry.read(folder, "slu"), output):
        print(file)


if __name__ == "__main__":
    command.run(main)
