"""Trains a model. The same command again resumes it.

  jaxslu train --config=alexa_music
  jaxslu train --config=default --config.data.train=my.jsonl --workdir=runs/mine

Any --config.KEY=VALUE overrides a key of the config; docs/configs.md lists them.
"""

from jaxslu import cli
from jaxslu.training.signals import leaving_when_preempted

command = cli.Command(__doc__)
CONFIG = command.text("config", None, cli.CONFIG_HELP)
WORKDIR = command.text(
    "workdir",
    None,
    "Where the model, scores, report and checkpoints go; may be gs://. "
    "Unset: a folder under runs/, named after the config and the data.",
)
CLUSTER = command.choice("cluster", None, ["auto"], "Let JAX detect a Slurm or TPU job.")
COORDINATOR = command.text("coordinator", None, "HOST:PORT of process 0 of a job.")
PROCESSES = command.integer("processes", None, "How many processes the job has.")
PROCESS_ID = command.integer("process_id", None, "Which of them this is, from 0.")


@leaving_when_preempted()
def main(overrides: list[str]) -> None:
    from jaxslu.experiments.config_file import load_config

    name = cli.required(CONFIG)
    config = load_config(name, overrides)

    from jaxslu.experiments import workdir
    from jaxslu.experiments.experiment import Experiment, conduct
    from jaxslu.report import render_table
    from jaxslu.runtime import cluster, mesh
    from jaxslu.runtime.compiling import keep_compiled_programs
    from jaxslu.runtime.memory import reuse_freed_memory
    from jaxslu.tasks.tables import summary

    reuse_freed_memory()
    keep_compiled_programs()
    cluster.join(COORDINATOR.value, PROCESSES.value, PROCESS_ID.value, bool(CLUSTER.value))
    with cluster.leaving_on_error():
        experiment = Experiment.at(config, workdir.choose(WORKDIR.value, name, config), name)
        (result,) = conduct([experiment])
    if mesh.is_writer():
        print(render_table(summary(result)), flush=True)
        cli.log.info("Wrote model/, metrics.json and report.html to %s", experiment.folder)


if __name__ == "__main__":
    command.run(main)
