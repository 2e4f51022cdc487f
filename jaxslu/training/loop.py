"""The training loop."""

import contextlib
import logging
import threading
import time
from collections.abc import Sequence

import jax
from tqdm import tqdm

from jaxslu.runtime.memory import reuse_freed_memory
from jaxslu.runtime.mesh import anyone, data_mesh, is_writer, replicate
from jaxslu.task import Params
from jaxslu.training.feed import feed, stack, unstack
from jaxslu.training.run import Run
from jaxslu.training.signals import RESUMABLE, stop_requests
from jaxslu.training.step import Scalars, State, compiled_step, initial_state

log = logging.getLogger(__name__)

LOG_STEPS = 20  # Reading a value back stalls an accelerator, so it is done this seldom.
PROFILED = range(20, 25)  # Steps after the start; the earlier ones compile.


def fit(runs: Sequence[Run], label: str) -> list[Params]:
    """Trains to the end and returns each run's best parameters.

    Several runs train together under `vmap`; they must agree in `lockstep_key`.
    """
    if not runs[0].total_steps:  # A model that is counted, not learned by gradient.
        return [{} for _ in runs]
    mesh = data_mesh()
    shapes = jax.eval_shape(initial_state, runs[0].task.param_shapes())
    start, total = runs[0].progress.step, runs[0].total_steps
    if start < total:
        if start:
            log.info("Resuming %s from step %d of %d.", label, start, total)
            states = [run.checkpoints.restore_state(start, shapes, mesh) for run in runs]
        else:
            states = [initial_state(run.task.initial_params()) for run in runs]
        with contextlib.ExitStack() as cleanup:
            stop = cleanup.enter_context(stop_requests())
            for run in runs:
                cleanup.callback(run.close)
            _train(runs, replicate(stack(states), mesh), label, stop)
        if anyone(stop.is_set()):
            log.info("Saved step %d. The same command resumes.", runs[0].progress.step)
            raise SystemExit(RESUMABLE)
    return [
        run.checkpoints.restore_state(run.checkpoints.best_step(), shapes, mesh).params
        for run in runs
    ]


def lockstep_key(run: Run) -> tuple:
    """Equal for runs that can share every step."""
    train = run.config.train
    shapes = str(run.task.param_shapes())
    schedule = run.progress.step, run.total_steps, train.epochs, train.checkpoint_steps
    return run.task.objective, shapes, train.batch_size, schedule


def _train(runs: Sequence[Run], state: State, label: str, stop: threading.Event) -> None:
    reuse_freed_memory()
    first, mesh = runs[0], data_mesh()
    per_epoch, steps = first.task.steps_per_epoch, range(first.progress.step, first.total_steps)
    train_step = compiled_step(first.task.objective, mesh, len(runs) > 1)
    inputs = feed([run.task for run in runs], [run.config for run in runs], steps, mesh)
    unread: list[Scalars] = []
    utterances, since, in_job = 0, time.perf_counter(), jax.process_count() > 1
    with _progress_bar(label, steps) as bar, contextlib.ExitStack() as profiler:
        for done, (batch, knobs, count, _) in enumerate(inputs, steps.start + 1):
            if first.config.train.profile:
                _profile(done - 1 - steps.start, len(steps), first, state, profiler)
            state, scalars = train_step(state, batch, knobs)
            unread.append(scalars)
            # Staying only two steps ahead of the device keeps the bar true and a stop prompt.
            jax.block_until_ready(unread[-3:-2])
            utterances += count
            bar.update()

            save = done % per_epoch == 0 or done % first.config.train.checkpoint_steps == 0
            if not (save or done % LOG_STEPS == 0 or (stop.is_set() and not in_job)):
                continue
            _record(runs, unread)
            bar.set_postfix_str(_status(first, utterances / (time.perf_counter() - since)), False)
            stopping = anyone(stop.is_set())
            if save or stopping:
                for run, own in zip(runs, unstack(state, len(runs)), strict=True):
                    run.save(own)
            if stopping:
                return
            utterances, since = 0, time.perf_counter()


def _record(runs: Sequence[Run], unread: list[Scalars]) -> None:
    steps = [unstack(scalars, len(runs)) for scalars in jax.device_get(unread)]
    for run, own in zip(runs, zip(*steps, strict=True), strict=True):
        run.record([{name: float(value) for name, value in scalars.items()} for scalars in own])
    unread.clear()


def _profile(taken: int, total: int, run: Run, state: State, trace: contextlib.ExitStack) -> None:
    start = min(PROFILED.start, max(total - len(PROFILED), 0))
    if taken in (start, start + len(PROFILED)):
        jax.block_until_ready(state)
        trace.close()
    if taken == start:
        trace.enter_context(jax.profiler.trace(str(run.folder / "profile")))


def _progress_bar(label: str, steps: range) -> tqdm:
    bar = tqdm(
        desc=label,
        initial=steps.start,
        total=steps.stop,
        smoothing=0.05,
        bar_format="{desc} {percentage:3.0f}%|{bar:12}| {elapsed}, {remaining} left{postfix}",
        disable=not is_writer(),
    )
    if not bar.disable and not bar.fp.isatty():
        bar.mininterval = bar.maxinterval = 30  # A log file keeps every redraw.
    return bar


def _status(run: Run, speed: float) -> str:
    epoch, taken = divmod(run.progress.step - 1, run.task.steps_per_epoch)
    loss = run.progress.sums["loss"] / (taken + 1)
    return f"epoch {epoch + 1}/{run.config.train.epochs}, {speed:,.0f} utt/s, loss {loss:.3f}"
