"""Trains what configs describe, with their baselines, and writes models, scores and reports."""

import contextlib
import itertools
import json
import math
import statistics
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple, cast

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

type History = list[dict[str, float]]  # Each epoch's scalars.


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

    @property
    def folds(self) -> list["Job"]:
        numbered = enumerate(self.learner.folds, 1)
        return [Job(own, self.folder / "folds" / str(number)) for number, own in numbered]


class Outcome(NamedTuple):
    result: Evaluation
    on_dev: Evaluation
    history: History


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
        if not isinstance(job.learner, NetworkLearner):
            yield job, _save_and_score(job, {}, [], [])
            continue
        for own in *job.folds, job:
            run = Run(cast(NetworkLearner, own.learner), job.learner.config, own.folder)
            alike.setdefault(lockstep_key(run) if most > 1 else run, []).append((own, run))
    trained: dict[Job, tuple[Params, History]] = {}
    for group in (own for same in alike.values() for own in itertools.batched(same, most)):
        runs, first = [run for _, run in group], group[0][0]
        label = runs[0].config.loss.recipe + (
            "" if first in jobs else f", fold {first.folder.name}"
        )
        label = label if len(runs) == 1 else f"{len(runs)} models"
        for (own, run), params in zip(group, fit(runs, label), strict=True):
            trained[own] = params, run.progress.history
        for job in [job for job in jobs if trained.keys() >= {job, *job.folds}]:
            of_folds = [trained.pop(fold)[0] for fold in job.folds]
            yield job, _save_and_score(job, *trained.pop(job), of_folds)


def _save_and_score(job: Job, params: Params, history: History, of_folds: list[Params]) -> Outcome:
    learner = job.learner
    trials = learner.trials(params, of_folds)
    saved, on_dev = learner.export(params, trials), learner.on_dev(trials)
    if is_writer():
        save_folder(job.folder / "model", saved)
    if learner.folds:  # No epoch had dev rows to be scored on.
        history[-1]["score"] = statistics.fmean(on_dev.chosen_by().values())
    return Outcome(learner.evaluate(saved) if learner.test else on_dev, on_dev, history)


def _conclude(experiment: Experiment, outcomes: dict[str, Outcome]) -> Evaluation:
    from jaxslu.report.page import render_page

    (config, _, folder), (result, on_dev, history) = experiment, outcomes["model"]
    if "baseline" in outcomes:
        result = result.against(outcomes["baseline"].result, config.verdict_margin)
    if is_writer():
        advice = on_dev.scorer.advice(on_dev.views)
        blocks = [tables.summary(result), *_curves(outcomes), *advice, *tables.details(result)]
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
