"""Times training steps, fed as the trainer feeds them."""

import time
from typing import Any, NamedTuple

import jax
from ml_collections import ConfigDict

from jaxslu import registry
from jaxslu.batches.ahead import ahead
from jaxslu.profiling import timing
from jaxslu.report import Table
from jaxslu.runtime.memory import reuse_freed_memory
from jaxslu.runtime.mesh import data_mesh, replicate, require_divisible
from jaxslu.task import Task
from jaxslu.training.feed import feed, stack
from jaxslu.training.step import compiled_step, initial_state

ROWS = {
    "step": "{step_ms:,.1f} ms",
    "utterances a second": "{utterances_per_second:,.0f}",
    "words a second": "{words_per_second:,.0f}",
    "padding": "{padding_share:.1%}",
    "compilation": "{compile_seconds:.1f} s for {shapes} shapes",
    "waiting for input": "{input_wait_share:.1%}",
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
    input_wait_share: float
    flops_per_second: float  # Of the encoder's matmuls on real words, forward and backward.


def profile(config: ConfigDict, steps: int, models: int, folder: str | None) -> dict[str, Any]:
    """The speed of the config's model on its data. With a `folder`, also traces a few steps."""
    require_divisible(config.train.batch_size)
    task = registry.create_task(config)
    speed = time_training(task, config, steps, models)
    if folder:
        with timing.trace(folder):
            time_training(task, config, min(steps, 5), models)
    peak = timing.matmul_rate(task.objective.network.encoder.dtype) * jax.device_count()
    share = speed.flops_per_second / peak
    return {"device": timing.device_name(), **speed._asdict(), "matmul_share": share}


def to_table(report: dict[str, Any]) -> Table:
    rows = [[name, form.format(**report)] for name, form in ROWS.items()]
    title = f"{report['steps']} training steps on {report['device']}"
    note = "The matmul share counts the encoder on real words, as if no work were shared or saved."
    return Table(title, ["", "measured"], rows, [note])


def time_training(task: Task, config: ConfigDict, steps: int | None, models: int = 1) -> TrainSpeed:
    """The first `steps` of an epoch, or all of it; with several `models`, under `vmap`."""
    reuse_freed_memory()
    mesh, count = data_mesh(), min(steps or task.steps_per_epoch, task.steps_per_epoch)
    params = task.initial_params()
    state = replicate(stack([initial_state(params)] * models), mesh)
    train_step = compiled_step(task.objective, mesh, models > 1)
    job = [task] * models, [config] * models, range(count), mesh

    compiled: dict[Any, float] = {}
    for batch, knobs, *_ in feed(*job):
        shape = tuple(leaf.shape for leaf in jax.tree.leaves(batch))
        if shape not in compiled:
            began = time.perf_counter()
            train_step.lower(state, batch, knobs).compile()
            compiled[shape] = time.perf_counter() - began
            state, _ = jax.block_until_ready(train_step(state, batch, knobs))

    utterances = words = places = 0
    waited = 0.0

    def take_steps() -> Any:
        nonlocal state, utterances, words, places, waited
        asked = time.perf_counter()
        for inputs in feed(*job):
            waited += time.perf_counter() - asked
            state, scalars = train_step(state, inputs.batch, inputs.knobs)
            utterances, words = utterances + inputs.utterances, words + inputs.words
            places += inputs.batch.words.index.size
            yield scalars
            asked = time.perf_counter()

    began = time.perf_counter()
    for scalars in ahead(take_steps(), 2):
        jax.block_until_ready(scalars)
    seconds = time.perf_counter() - began
    weights = sum(leaf.size for leaf in jax.tree.leaves(params["network"]["encoder"]))
    return TrainSpeed(
        steps=count,
        seconds=seconds,
        step_ms=1000 * seconds / count,
        utterances_per_second=utterances / seconds,
        words_per_second=words / seconds,
        padding_share=1 - words / places,
        shapes=len(compiled),
        compile_seconds=sum(compiled.values()),
        input_wait_share=waited / seconds,
        flops_per_second=6 * weights * words / seconds,
    )
