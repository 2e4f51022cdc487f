"""Times the training loop itself, between two scorings of the dev rows."""

import tempfile
import time
from typing import Any, NamedTuple

import jax
from etils import epath

from jaxslu import registry
from jaxslu.config import Config
from jaxslu.profiling import timing
from jaxslu.report import Table
from jaxslu.runtime.mesh import require_divisible
from jaxslu.training.contract import Trainee
from jaxslu.training.loop import Trainer
from jaxslu.training.run import Run

ROWS = {
    "step": "{step_ms:,.1f} ms",
    "utterances a second": "{utterances_per_second:,.0f}",
    "words a second": "{words_per_second:,.0f}",
    "padding": "{padding_share:.1%}",
    "compilation": "{compile_seconds:.1f} s for {shapes} shapes",
    "host, for a step": "{host_ms:.3f} ms in {calls_per_step:.3f} calls",
    "share of the matmul rate": "{matmul_share:.0%}",
}


class TrainSpeed(NamedTuple):
    steps: int
    seconds: float
    step_ms: float
    utterances_per_second: float
    words_per_second: float
    padding_share: float
    shapes: int
    compile_seconds: float  # Of all the shapes together; not part of `seconds`.
    host_ms: float  # For a step: building, transfers, the call, reading back and logging.
    calls_per_step: float
    precision: str
    flops_per_second: float  # Of the encoder's matmuls on real words, forward and backward.


def profile(config: Config, steps: int, models: int, folder: str | None) -> dict[str, Any]:
    """The speed of the config's model on its data. With a `folder`, also traces a few steps."""
    require_divisible(config.train.batch_size)
    task = registry.trainee(config)
    speed = time_training(task, config, steps, models)
    if folder:
        with timing.trace(folder):
            time_training(task, config, min(steps, 5), models)
    peak = timing.matmul_rate(task.dtype) * jax.device_count()
    share = speed.flops_per_second / peak
    return {"device": timing.device_name(), **speed._asdict(), "matmul_share": share}


def to_table(report: dict[str, Any]) -> Table:
    rows = [[name, form.format(**report)] for name, form in ROWS.items()]
    title = f"{report['steps']} training steps on {report['device']}, in {report['precision']}"
    note = "The matmul share counts the encoder on real words, as if no work were shared or saved."
    return Table(title, ["", "measured"], rows, [note])


def time_training(task: Trainee, config: Config, steps: int | None, models: int = 1) -> TrainSpeed:
    """The steps up to the first scoring, or at most `steps`; several `models` under `vmap`."""
    with tempfile.TemporaryDirectory() as folder:
        runs = [Run(task, config, epath.Path(folder) / str(at)) for at in range(models)]
        trainer = Trainer(runs)
        count = min(steps or trainer.feed.total, trainer.feed.scored[0])
        began = time.perf_counter()
        trainer.start()
        compile_seconds = time.perf_counter() - began
        # The last step is of another epoch, so the timed ones still have theirs to deal.
        next(trainer.take(range(trainer.feed.total)[-1:]))

        # The clock of this thread stands still while it waits for the device.
        began, busy = time.perf_counter(), time.thread_time()
        calls = list(trainer.take(range(count)))
        seconds, busy = time.perf_counter() - began, time.thread_time() - busy
        for run in runs:
            run.close()
    words = sum(call.words for call in calls)
    weights = sum(leaf.size for leaf in jax.tree.leaves(task.param_shapes()["network"]["encoder"]))
    return TrainSpeed(
        steps=count,
        seconds=seconds,
        step_ms=1000 * seconds / count,
        utterances_per_second=sum(call.utterances for call in calls) / seconds,
        words_per_second=words / seconds,
        padding_share=1 - words / sum(call.positions for call in calls),
        shapes=len(task.sampler.plan.shapes),
        compile_seconds=compile_seconds,
        host_ms=1000 * busy / count,
        calls_per_step=len(calls) / count,
        precision=task.dtype,
        flops_per_second=6 * weights * words / seconds,
    )
