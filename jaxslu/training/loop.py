"""The training loop."""

import contextlib
import itertools
import logging
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import jax
import numpy as np
from tqdm import tqdm

from jaxslu.models.params import Params
from jaxslu.runtime.mesh import anyone, data_mesh, is_writer, replicate
from jaxslu.training.feed import Feed
from jaxslu.training.run import Run
from jaxslu.training.signals import RESUMABLE, stop_requests
from jaxslu.training.step import State, compiled_steps
from jaxslu.training.window import Window

log = logging.getLogger(__name__)


class Call(NamedTuple):
    """What one call of the training program did, over all its models."""

    steps: range
    utterances: int  # Those with words.
    words: int
    positions: int  # Padding included.


class Trainer:
    """Holds runs' weights on the devices. Several runs must agree in `lockstep_key`."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self.runs, self.mesh, task = runs, data_mesh(), runs[0].task
        self.feed = Feed([run.task for run in runs], [run.config for run in runs])
        self.program = compiled_steps(task.objective, self.mesh, task.dtype)
        self.frozen = replicate(_stack([run.task.frozen_table for run in runs]), self.mesh)
        self.state = replicate(_stack([run.starting_state() for run in runs]), self.mesh)

    def start(self) -> None:
        """Compiles, and does the rest of the setting up meanwhile."""
        lowered = self.program.lower(self.state, self.frozen, self.window(range(0))[0])
        with ThreadPoolExecutor(1) as thread:
            compiled = thread.submit(lowered.compile)
            for run in self.runs:
                run.open()
            self.runs[0].task.rehearse(self._own_state(0).params)
            compiled.result()

    def take(self, steps: range) -> Iterator[Call]:
        """Trains a call at a time. The host builds each window while the device takes the last."""
        windows = map(self.window, self.feed.calls(steps))
        upcoming = next(windows, None)
        while upcoming:
            window, call = upcoming
            self.state, scalars = self.program(self.state, self.frozen, window)
            upcoming = next(windows, None)
            scalars = {
                name: np.asarray(value)[: len(call.steps)] for name, value in scalars.items()
            }
            for at, run in enumerate(self.runs):
                run.record({k: v.reshape(len(v), -1)[:, at] for k, v in scalars.items()})
            yield call

    def window(self, steps: range) -> tuple[Window, Call]:
        """On the host. The call places it, several times faster than `jax.device_put` would."""
        window, batches = self.feed.window(steps)
        counts = (
            (np.count_nonzero(words.lengths), words.lengths.sum(), words.index.size)
            for words, _ in batches
        )
        return window, Call(steps, *map(int, sum(map(np.array, counts), np.zeros(3))))

    def save(self, is_scored: bool) -> None:
        for at, run in enumerate(self.runs):
            run.save(self._own_state(at), is_scored)

    def _own_state(self, at: int) -> State:
        return self.state if len(self.runs) == 1 else jax.tree.map(lambda x: x[at], self.state)


def fit(runs: Sequence[Run], label: str) -> list[Params]:
    """Trains to the end, together under `vmap`, and returns each run's best parameters."""
    first = runs[0]
    if first.position < first.total_steps:
        if first.position:
            log.info("Resuming %s from step %d of %d.", label, first.position, first.total_steps)
        trainer = Trainer(runs)
        with contextlib.ExitStack() as cleanup:
            stop = cleanup.enter_context(stop_requests())
            for run in runs:
                cleanup.callback(run.close)
            trainer.start()
            _train(trainer, label, stop)
        if anyone(stop.is_set()):
            log.info("Saved step %d. The same command resumes.", first.position)
            raise SystemExit(RESUMABLE)
    return [run.best_params() for run in runs]


def lockstep_key(run: Run) -> tuple:
    """Equal for runs that can share every step."""
    task, train = run.task, run.config.train
    shapes = str((task.param_shapes(), jax.tree.map(np.shape, task.frozen_table)))
    schedule = task.sampler.plan, run.position, task.epochs, train.checkpoint_steps
    return task.objective, shapes, schedule


def _train(trainer: Trainer, label: str, stop: threading.Event) -> None:
    first, feed = trainer.runs[0], trainer.feed
    steps, since = range(first.position, first.total_steps), time.perf_counter()
    calls = trainer.take(steps)
    if first.config.train.profile:
        calls = _traced(calls, str(first.folder / "profile"), len([*feed.calls(steps)]) > 1)
    with _progress_bar(label, steps) as bar:
        for call in calls:
            speed = call.utterances / (time.perf_counter() - since)
            epoch = f"{(call.steps.stop - 1) // first.per_epoch + 1}/{first.task.epochs}"
            bar.set_postfix_str(f"epoch {epoch}, {speed:,.0f} utt/s, loss {first.loss:.3f}", False)
            bar.update(len(call.steps))
            if is_saved := call.steps.stop in feed.saved:
                trainer.save(call.steps.stop in feed.scored)
            if anyone(stop.is_set()):
                if not is_saved:
                    trainer.save(False)
                return
            since = time.perf_counter()


def _traced(calls: Iterator[Call], folder: str, skip_first: bool) -> Iterator[Call]:
    """Traces one call. The first is passed over if there is another, as it compiles."""
    yield from itertools.islice(calls, skip_first)
    with jax.profiler.trace(folder):
        call = next(calls)
    yield call
    yield from calls


def _stack(trees: Sequence[Any]) -> Any:
    """Several models' arrays along a new first axis. One model needs no axis."""
    return trees[0] if len(trees) == 1 else jax.tree.map(lambda *leaves: np.stack(leaves), *trees)


def _progress_bar(label: str, steps: range) -> tqdm:
    bar = tqdm(
        desc=label,
        initial=steps.start,
        total=steps.stop,
        bar_format="{desc} {percentage:3.0f}%|{bar:12}| {elapsed}, {remaining} left{postfix}",
        disable=not is_writer(),
    )
    if not bar.disable and not bar.fp.isatty():
        bar.mininterval = bar.maxinterval = 30  # A log file keeps every redraw.
    return bar
