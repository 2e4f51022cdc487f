"""Measures speed on this machine.

python -m jaxslu.benchmark crf --shapes=32x16x128,256x32x128
python -m jaxslu.benchmark crf --json --plot=crf.png --profile=traces
python -m jaxslu.benchmark train --config=alexa_music --config.train.batch_size=256
"""

import json
import logging
from collections.abc import Callable
from pathlib import Path

from jaxslu import cli
from jaxslu.errors import UserError, import_extra

command = cli.Command(__doc__)
FLAGS = command.flags
command.switch("json", False, "Print JSON instead of a table.")
command.text("profile", None, "A folder for a trace that Perfetto or XProf opens.")
command.words(
    "shapes",
    "32x16x24,32x16x128,256x32x128,32x512x32",
    "crf: the sizes to time, each BATCHxTIMExTAGS.",
)
command.switch("bio", True, "crf: forbid the moves that BIO forbids.")
command.number("seconds", 0.5, "crf: how long to repeat each operation.", 0, 600)
command.text("plot", None, "crf: also draw the results, to a .png, .svg or .pdf file.")
CONFIG = command.text("config", None, cli.CONFIG_HELP)
command.integer("steps", 100, "train: how many steps to time; at most up to a scoring.", 1)
command.integer("models", 1, "train: how many models train together, as in a sweep.", 1)

log = logging.getLogger("jaxslu.benchmark")


def main(arguments: list[str]) -> None:
    name = next((word for word in arguments if word in BENCHMARKS), None)
    if name is None:
        raise UserError(f"name what to measure: {' or '.join(BENCHMARKS)} (see --help)")
    arguments.remove(name)
    if FLAGS.profile:
        Path(FLAGS.profile).mkdir(parents=True, exist_ok=True)  # Fail before the work, if at all.
    BENCHMARKS[name](arguments)
    if FLAGS.profile:
        log.info("Wrote a trace under %s; open it in Perfetto or XProf", FLAGS.profile)


def _train(overrides: list[str]) -> None:
    from jaxslu.experiments.config_file import load_config
    from jaxslu.profiling import train
    from jaxslu.report import render_table
    from jaxslu.runtime.memory import reuse_freed_memory

    reuse_freed_memory()
    config = load_config(cli.required(CONFIG), overrides)
    report = train.profile(config, FLAGS.steps, FLAGS.models, FLAGS.profile)
    print(json.dumps(report, indent=2) if FLAGS.json else render_table(train.to_table(report)))


def _crf(arguments: list[str]) -> None:
    cli.refuse_arguments(arguments)
    from jaxslu.profiling import crf
    from jaxslu.report import render_table

    shapes = [crf.Shape.parse(text) for text in FLAGS.shapes or [""]]
    if FLAGS.plot:
        _check_plot(Path(FLAGS.plot))
    report = crf.profile(shapes, FLAGS.bio, FLAGS.seconds, FLAGS.profile)
    print(json.dumps(report.to_json(), indent=2) if FLAGS.json else render_table(report.to_table()))
    if FLAGS.plot:
        from jaxslu.profiling.plot import plot_profile

        plot_profile(report, Path(FLAGS.plot))


def _check_plot(path: Path) -> None:
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise UserError(f"--plot={path}: the name must end in .png, .svg or .pdf")
    if not path.parent.is_dir():
        raise UserError(f"--plot={path}: there is no folder {path.parent}; make it first")
    import_extra("matplotlib", "plot")


BENCHMARKS: dict[str, Callable[[list[str]], None]] = {"crf": _crf, "train": _train}

if __name__ == "__main__":
    command.run(main)
