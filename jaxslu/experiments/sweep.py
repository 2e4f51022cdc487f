"""A grid of config values times seeds, each an ordinary run in a folder of its own."""

import copy
import itertools
import json
import logging
import statistics
import urllib.parse
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
from etils import epath
from ml_collections import ConfigDict

from jaxslu.errors import UserError
from jaxslu.experiments import workdir
from jaxslu.experiments.config_checks import check
from jaxslu.experiments.config_file import set_key
from jaxslu.experiments.experiment import HISTORY, METRICS, Experiment, conduct
from jaxslu.report import Table

log = logging.getLogger(__name__)

TOGETHER = 16  # Models that an accelerator trains at once, as one alone leaves it mostly idle.
MOST_MEMBERS = 10_000
SHOWN = ("intent_accuracy", "slot_f1")


class Member(NamedTuple):
    cell: dict[str, str]  # The grid's keys and this member's values, as they were typed.
    experiment: Experiment


def members(
    base: ConfigDict, grid: Sequence[str], seeds: Sequence[str], folder: epath.Path
) -> list[Member]:
    """Each entry of `grid` is KEY=VALUE,VALUE,..."""
    axes: dict[str, list[str]] = {}
    for entry in grid:
        key, equals, values = entry.partition("=")
        if not equals or key in (*axes, "seed"):
            raise UserError(f"--grid={entry}: write KEY=A,B once for each key; seeds go in --seeds")
        axes[key] = list(dict.fromkeys(values.split(",")))
    points = list(itertools.islice(itertools.product(*axes.values(), seeds), MOST_MEMBERS + 1))
    if not 0 < len(points) <= MOST_MEMBERS:
        raise UserError(f"a sweep must have from 1 to {MOST_MEMBERS:,} members")
    found = []
    for point in dict.fromkeys(points):
        settings = dict(zip([*axes, "seed"], point, strict=True))
        config = copy.deepcopy(base)
        for key, text in settings.items():
            set_key(config, key, text)
        check(config)
        name = ",".join(f"{k}={urllib.parse.quote(text, safe='')}" for k, text in settings.items())
        found.append(
            Member({key: settings[key] for key in axes}, Experiment.at(config, folder / name))
        )
    return found


def train_members(sweep: Sequence[Member], together: int | None) -> None:
    """Skips the finished ones; the others resume from their checkpoints."""
    together = together or (1 if jax.default_backend() == "cpu" else TOGETHER)
    pending = [member.experiment for member in sweep if not _is_finished(member.experiment)]
    log.info("%d of %d members are still to train.", len(pending), len(sweep))
    for at in range(0, len(pending), together):
        log.info("\n".join(experiment.folder.name for experiment in pending[at : at + together]))
        conduct(pending[at : at + together], together)


def summarise(sweep: Sequence[Member]) -> list[dict[str, Any]]:
    """Each cell's scores over its finished seeds, as mean and sample standard deviation."""
    cells = []
    for cell, own in itertools.groupby(sweep, key=lambda member: member.cell):
        done = [member.experiment for member in own if _is_finished(member.experiment)]
        runs = [_scores(experiment.folder) for experiment in done]
        scores = {}
        for name in runs[0] if runs else ():
            values = [run[name] for run in runs if name in run]
            spread = statistics.stdev(values) if len(values) > 1 else None
            scores[name] = {"mean": statistics.fmean(values), "sd": spread}
        cells.append({"cell": cell, "seeds": [e.config.seed for e in done], "scores": scores})
    return cells


def as_table(cells: list[dict[str, Any]]) -> Table:
    """A row for each score of each cell, so that the table stays narrow."""
    rows = []
    for cell in cells:
        label = " ".join(f"{key}={value}" for key, value in cell["cell"].items())
        shown = [name for name in cell["scores"] if name == "dev" or name.endswith(SHOWN)]
        for name in shown:
            mean, spread = cell["scores"][name].values()
            numbers = [f"{100 * mean:.2f}", "-" if spread is None else f"{100 * spread:.2f}"]
            rows.append([label, name, str(len(cell["seeds"])), *numbers])
        rows += [] if shown else [[label, "", "0", "-", "-"]]
    note = "Choose settings by dev, the mean of the dev scores of the epoch that was kept."
    return Table("Sweep, %", ["cell", "score", "seeds", "mean", "sd"], rows, [note], labels=2)


def _is_finished(experiment: Experiment) -> bool:
    workdir.require_own(experiment.folder, experiment.identity)
    return (experiment.folder / METRICS).exists()


def _scores(folder: epath.Path) -> dict[str, float]:
    metrics, history = (json.loads((folder / name).read_bytes()) for name in (METRICS, HISTORY))
    scores = {"dev": max(epoch["score"] for epoch in history)}
    for prefix, model in {"": metrics, "baseline.": metrics.get("baseline", {})}.items():
        for view in ("transcript", "asr"):
            own = model.get(view, {})
            label = prefix + ("simulated_" if own.get("simulated") else "") + view
            scores |= {f"{label}.{k}": value for k, value in own.items() if type(value) is float}
    return scores
