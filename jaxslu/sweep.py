"""Trains a grid of config values times seeds, and prints each cell's mean and spread.

  jaxslu sweep --config=atis --grid=loss.recipe=baseline,robust --seeds=0,1,2
  jaxslu sweep --config=table1

The same command again resumes. Any --config.KEY=VALUE applies to every member.
"""

import json

from jaxslu import cli
from jaxslu.shards import parse_shard
from jaxslu.training.signals import leaving_when_preempted

command = cli.Command(__doc__)
CONFIG = command.text("config", None, cli.CONFIG_HELP)
GRID = command.repeated("grid", [], "KEY=A,B,...: values of one config key. Repeatable.")
SEEDS = command.words("seeds", "0,1,2", "Each cell's seeds.")
WORKDIR = command.text(
    "workdir", None, "Gets a folder for each member. Unset: a folder under runs/."
)
SHARD = command.text("shard", "0/1", "I/N: train only part I of N, counted from 0.")
TOGETHER = command.integer(
    "together",
    None,
    "The most models to train at once under vmap. Unset: 16 on an accelerator, 1 on a CPU.",
    1,
)
JSON = command.switch("json", False, "Print JSON, not a table.")


@leaving_when_preempted()
def main(overrides: list[str]) -> None:
    from jaxslu.experiments.config_file import load_config

    name, shard = cli.required(CONFIG), parse_shard(SHARD.value)
    config = load_config(name, overrides)

    from jaxslu.experiments import sweep, sweep_members, workdir
    from jaxslu.report import render_table
    from jaxslu.runtime.compiling import keep_compiled_programs
    from jaxslu.runtime.memory import reuse_freed_memory
    from jaxslu.tasks.records import as_json

    reuse_freed_memory()
    keep_compiled_programs()
    folder = workdir.choose(WORKDIR.value, f"{name}-sweep", config)
    workdir.protect(folder, config, name)
    members = sweep_members.members(config, GRID.value, SEEDS.value, folder)
    sweep.train_members(shard.take(members), TOGETHER.value)
    cells = sweep.summarise(members)
    record = json.dumps(as_json(cells), indent=2)
    print(record if JSON.value else render_table(sweep.as_table(cells)))
    cli.log.info("The members are in %s", folder)


if __name__ == "__main__":
    command.run(main)
