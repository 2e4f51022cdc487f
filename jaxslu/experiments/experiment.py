"""Trains what configs describe, with their baselines, and writes models, scores and reports."""

import contextlib
import itertools
import json
import math
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from etils import epath

from jaxslu import registry
from jaxslu.config import Config
from jaxslu.experiments import workdir
from jaxslu.models.params import Params
from jaxslu.report.blocks import Chart
from jaxslu.runtime.mesh import is_writer, require_divisible
from jaxslu.store import save_folder
from jaxslu.store.writing import write_whole
from jaxslu.tasks import tables
from jaxslu.tasks.evaluation import Evaluation
from jaxslu.tasks.learner import Learner, NetworkLearner
from jaxslu.training.loop import fit, lockstep_key
from jaxslu.training.run import Run

METRICS, HISTORY = "metrics.json", "history.json"


class Experiment(NamedTuple):
    config: Config
    identity: dict[str, Any]
    folder: epath.Path

    @classmethod
    def at(cls, config: Config, folder: epath.Path, config_file: str = "") -> "Experiment":
        workdir.protect(folder, config, config_file)
        config = workdir.resumed(config, folder)
        identity = workdir.identity(config)
        workdir.require_own(folder, identity)
        return cls(config, identity, folder)


class Job(NamedTuple):
    """One model of an experiment."""

    learner: Learner
    folder: epath.Path


class Outcome(NamedTuple):
    result: Evaluation
    history: list[dict[str, float]]  # Each epoch's scalars.


def conduct(experiments: Sequence[Experiment], together: int = 1) -> list[Evaluation]:
    """Up to `together` runs that fit each other train at once, under `vmap`."""
    # All the data is read and checked before any folder is made or any step taken.
    plans = list(map(_plan, experiments))
    with contextlib.ExitStack() as claims:
        for config, identity, folder in experiments:
            claims.enter_context(workdir.claim(folder, config, identity))
        outcomes = dict(_train([job for plan in plans for job in plan.values()], together))
        return [
            _conclude(experiment, {name: outcomes[job] for name, job in plan.items()})
            for experiment, plan in zip(experiments, plans, strict=True)
        ]


def _plan(experiment: Experiment) -> dict[str, Job]:
    config, _, folder = experiment
    require_divisible(config.train.batch_size)
    task = registry.find(config.task)
    plan = {"model": Job(task.learner(config), folder)}
    if config.compare_baseline:
        plan["baseline"] = Job(task.learner(config.baseline()), folder / "baseline")
    return plan


def _train(jobs: list[Job], most: int) -> Iterator[tuple[Job, Outcome]]:
    alike: dict[Hashable, list[tuple[Job, Run]]] = {}
    for job in jobs:
        if isinstance(job.learner, NetworkLearner):
            run = Run(job.learner, job.learner.config, job.folder)
            alike.setdefault(lockstep_key(run) if most > 1 else run, []).append((job, run))
        else:
            yield job, Outcome(_save_and_score(job, {}), [])
    for group in (own for same in alike.values() for own in itertools.batched(same, most)):
        runs = [run for _, run in group]
        label = runs[0].config.loss.recipe if len(runs) == 1 else f"{len(runs)} models"
        for (job, run), params in zip(group, fit(runs, label), strict=True):
            yield job, Outcome(_save_and_score(job, params), run.progress.history)


def _save_and_score(job: Job, params: Params) -> Evaluation:
    saved = job.learner.export(params)
    if is_writer():
        save_folder(job.folder / "model", saved)
    return job.learner.evaluate(saved)


def _conclude(experiment: Experiment, outcomes: dict[str, Outcome]) -> Evaluation:
    from jaxslu.report.page import render_page

    (config, _, folder), (result, history) = experiment, outcomes["model"]
    if "baseline" in outcomes:
        result = result.against(outcomes["baseline"].result, config.verdict_margin)
    if is_writer():
        blocks = [tables.summary(result), *_curves(outcomes), *tables.details(result)]
        page = render_page(f"jaxslu: {folder.name}", blocks, config.flat())
        write_whole(folder / "report.html", page.encode(errors="replace"))
        write_whole(folder / HISTORY, json.dumps(history).encode())
        # Last, so that a folder with scores is a finished run.
        write_whole(folder / METRICS, json.dumps(result.to_json(), indent=2).encode())
    return result


def _curves(outcomes: dict[str, Outcome]) -> list[Chart]:
    def series(key: str, scale: float) -> dict[str, list[float]]:
        return {
            name: [scale * epoch.get(key, math.nan) for epoch in own.history]
            for name, own in outcomes.items()
        }

    if not outcomes["model"].history:
        return []
    charts = []
    for key in (key for key in outcomes["model"].history[-1] if key.startswith("dev/")):
        title = key.replace("dev/", "Dev: ").replace("_", " ").replace("f1", "F1")
        charts.append(Chart(f"{title}, %", series(key, 100)))
    return [Chart("Training loss", series("train/loss", 1)), *charts]
