"""Trains a model. The same command again resumes it.

  jaxslu train --config=alexa_music
  jaxslu train --config=default --config.data.train=my.jsonl --workdir=runs/mine

Any --config.KEY=VALUE overrides a key of the config; docs/configs.md lists them.
"""

from absl import flags

from jaxslu import cli
from jaxslu.training.signals import leaving_when_preempted

command = cli.Command(__doc__)
CONFIG = cli.config_flag(command)
WORKDIR = flags.DEFINE_string(
    "workdir",
    None,
    "Where the model, scores, report and checkpoints go; may be gs://. "
    "Unset: a folder under runs/, named after the config and the data.",
    flag_values=command.flags,
)
CLUSTER = flags.DEFINE_enum(
    "cluster", None, ["auto"], "Let JAX detect a Slurm or TPU job.", flag_values=command.flags
)
COORDINATOR = flags.DEFINE_string(
    "coordinator", None, "HOST:PORT of process 0 of a job.", flag_values=command.flags
)
PROCESSES = flags.DEFINE_integer(
    "processes", None, "How many processes the job has.", flag_values=command.flags
)
PROCESS_ID = flags.DEFINE_integer(
    "process_id", None, "Which of them this is, from 0.", flag_values=command.flags
)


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
