"""Trains what configs describe, with their baselines, and writes models, scores and reports."""

import contextlib
import json
import logging
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from etils import epath

from jaxslu import registry
from jaxslu.config import Config
from jaxslu.data.overwriting import protect_inputs
from jaxslu.experiments import workdir
from jaxslu.report import Chart, Evaluation
from jaxslu.runtime.mesh import is_writer, require_divisible
from jaxslu.store import save_folder, write_whole
from jaxslu.training.loop import fit, lockstep_key
from jaxslu.training.run import Run

log = logging.getLogger(__name__)

METRICS, HISTORY = "metrics.json", "history.json"


class Experiment(NamedTuple):
    config: Config
    identity: dict[str, Any]
    folder: epath.Path

    @classmethod
    def at(cls, config: Config, folder: epath.Path, config_file: str = "") -> "Experiment":
        given = config.data
        inputs = [given.train, given.dev, given.test, config.model.vectors, config.model.encoder]
        protect_inputs("--workdir", folder, [*inputs, config.train.init_from, config_file])
        config = workdir.resumed(config, folder)
        identity = workdir.identity(config)
        workdir.require_own(folder, identity)
        return cls(config, identity, folder)


def conduct(experiments: Sequence[Experiment], together: int = 1) -> list[Evaluation]:
    """Up to `together` runs that fit each other train at once, under `vmap`."""
    # All the data is read and checked before any folder is made or any step taken.
    plans = [_plan(experiment) for experiment in experiments]
    with contextlib.ExitStack() as claims:
        for config, identity, folder in experiments:
            claims.enter_context(workdir.claim(folder, config, identity))
        runs = [{name: Run(*parts) for name, parts in plan.items()} for plan in plans]
        results: dict[Run, Evaluation] = {}
        for group in _groups([run for own in runs for run in own.values()], together):
            label = group[0].config.loss.recipe if len(group) == 1 else f"{len(group)} models"
            for run, params in zip(group, fit(group, label), strict=True):
                if is_writer():
                    save_folder(run.folder / "model", run.task.export(params))  # type: ignore[attr-defined]
                results[run] = run.task.test(params)  # type: ignore[attr-defined]
        return [_conclude(own, results) for own in runs]


def _plan(experiment: Experiment) -> dict[str, tuple[Any, Config, epath.Path]]:
    config, _, folder = experiment
    require_divisible(config.train.batch_size)
    parts = {"model": (config, folder)}
    if config.compare_baseline:
        parts["baseline"] = (config.baseline(), folder / "baseline")
    return {name: (registry.create_task(own), own, place) for name, (own, place) in parts.items()}


def _groups(runs: list[Run], most: int) -> list[list[Run]]:
    alike: dict[Any, list[Run]] = {}
    for run in runs:
        alike.setdefault(lockstep_key(run) if most > 1 and run.total_steps else run, []).append(run)
    return [same[at : at + most] for same in alike.values() for at in range(0, len(same), most)]


def _conclude(runs: dict[str, Run], results: dict[Run, Evaluation]) -> Evaluation:
    from jaxslu.report.page import render_page

    config, folder, result = runs["model"].config, runs["model"].folder, results[runs["model"]]
    if "baseline" in runs:
        result = result.against(results[runs["baseline"]], config.verdict_margin)
    if is_writer():
        blocks = [result.summary(), *_curves(runs), *result.details()]
        page = render_page(f"jaxslu: {folder.name}", blocks, config.flat())
        write_whole(folder / "report.html", page.encode(errors="replace"))
        write_whole(folder / HISTORY, json.dumps(runs["model"].progress.history).encode())
        # Last, so that a folder with scores is a finished run.
        write_whole(folder / METRICS, json.dumps(result.metrics(), indent=2).encode())
    return result


def _curves(runs: dict[str, Run]) -> list[Chart]:
    def series(key: str, scale: float) -> dict[str, list[float]]:
        return {
            name: [scale * epoch.get(key, math.nan) for epoch in run.progress.history]
            for name, run in runs.items()
        }

    if not runs["model"].progress.history:
        return []
    dev = [key for key in runs["model"].progress.history[-1] if key.startswith("dev/")]
    titles = {
        key: key.replace("dev/", "Dev: ").replace("_", " ").replace("f1", "F1") for key in dev
    }
    charts = [Chart(f"{title}, %", series(key, 100)) for key, title in titles.items()]
    return [Chart("Training loss", series("train/loss", 1)), *charts]
