"""Trains a sweep's members, and sums up each cell over its seeds."""

import contextlib
import itertools
import json
import logging
import statistics
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from etils import epath

from jaxslu import registry
from jaxslu.config import Config
from jaxslu.errors import UserError
from jaxslu.experiments import workdir
from jaxslu.experiments.experiment import HISTORY, METRICS, Experiment, conduct
from jaxslu.experiments.sweep_members import Member, Settings
from jaxslu.report.blocks import Table, percent
from jaxslu.runtime.devices import pace
from jaxslu.store import load_folder
from jaxslu.store.writing import write_whole
from jaxslu.tasks.cache import digest
from jaxslu.tasks.records import Json

log = logging.getLogger(__name__)

SHOWN = ("dev", "intent_accuracy", "slot_f1", "f1", "boundary_error", "evs", "rvs")


class Spread(NamedTuple):
    mean: float
    sd: float | None  # The sample standard deviation, given two seeds.


class Cell(NamedTuple):
    """One setting's scores over its finished seeds, as `--json` prints them."""

    cell: Settings
    seeds: list[int]
    scores: dict[str, Spread]


def train_members(sweep: Sequence[Member], together: int | None) -> None:
    """Skips the finished ones; the others resume from their checkpoints."""
    together = together or pace().together
    pending = [member.experiment for member in sweep if not _is_finished(member.experiment)]
    log.info("%d of %d members are still to train.", len(pending), len(sweep))
    for at in range(0, len(pending), together):
        log.info("\n".join(experiment.folder.name for experiment in pending[at : at + together]))
        conduct(pending[at : at + together], together)
    for _, (_, _, folder), tests in sweep:
        for config in tests.values():
            if not (file := _test_file(folder, config)).exists():
                learner = registry.find(config.task).learner(config)
                result = learner.evaluate(load_folder(folder / "model"))
                write_whole(file, json.dumps(result.to_json(), indent=2).encode())


def summarise(sweep: Sequence[Member]) -> list[Cell]:
    cells = []
    for settings, own in itertools.groupby(sweep, key=lambda member: member.cell):
        done = [member for member in own if _is_finished(member.experiment)]
        runs, scores = list(map(_scores, done)), {}
        for name in runs[0] if runs else ():
            values = [run[name] for run in runs if name in run]
            spread = statistics.stdev(values) if len(values) > 1 else None
            scores[name] = Spread(statistics.fmean(values), spread)
        cells.append(Cell(settings, [member.experiment.config.seed for member in done], scores))
    return cells


def as_table(cells: list[Cell]) -> Table:
    """A row for each score of each cell, so that the table stays narrow."""
    rows = []
    for cell in cells:
        label = " ".join(f"{key}={value}" for key, value in cell.cell.items())
        rows += [
            [label, name, str(len(cell.seeds)), percent(own.mean), percent(own.sd)]
            for name, own in cell.scores.items()
            if name.rpartition(".")[2] in SHOWN
        ] or [[label, "", "0", "-", "-"]]
    note = "Choose settings by dev, the mean of the dev scores of the epoch that was kept."
    return Table("Sweep, %", ["cell", "score", "seeds", "mean", "sd"], rows, [note], labels=2)


def _is_finished(experiment: Experiment) -> bool:
    workdir.require_own(experiment.folder, experiment.identity)
    return (experiment.folder / METRICS).exists()


def _test_file(folder: epath.Path, config: Config) -> epath.Path:
    return folder / f"metrics-{digest(workdir.identity(config))[:8]}.json"


def _scores(member: Member) -> dict[str, float]:
    folder = member.experiment.folder
    history = _read(folder / HISTORY, list, folder / METRICS)
    scores = {"dev": max(epoch.get("score", 0) for epoch in history)} if history else {}
    others = {f"[{entry}].": _test_file(folder, own) for entry, own in member.tests.items()}
    for prefix, file in ({"": folder / METRICS} | others).items():
        if file.exists():  # Another shard may not have got to its tests yet.
            scores.update(_fractions(_read(file, dict, file), prefix))
    return scores


def _read[T](file: epath.Path, kind: type[T], mark: epath.Path) -> T:
    """Without the file `mark`, the sweep writes `file` again."""
    with contextlib.suppress(FileNotFoundError, ValueError):
        if isinstance(found := json.loads(file.read_bytes()), kind):
            return found
    raise UserError(f"{file} is damaged or missing; delete {mark}, and run the same command again")


def _fractions(metrics: Json, prefix: str) -> Iterator[tuple[str, float]]:
    for name, value in metrics.items():
        if isinstance(value, dict) and name not in ("verdict", "intervals", "change"):
            yield from _fractions(value, f"{prefix}{'simulated_' * ('simulated' in value)}{name}.")
        elif type(value) is float:
            yield prefix + name, value
