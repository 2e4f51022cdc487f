"""Builds each step's inputs on a thread, ahead of the device."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.sharding import Mesh
from ml_collections import ConfigDict

from jaxslu.batches.ahead import on_threads
from jaxslu.batches.words import Batch, pad_to
from jaxslu.config import is_pretrained
from jaxslu.runtime.mesh import replicate, shard
from jaxslu.task import Task
from jaxslu.training.step import Knobs

AHEAD = 4


class Inputs(NamedTuple):
    batch: Batch
    knobs: Knobs
    utterances: int  # Those with words, over all models.
    words: int


def feed(
    tasks: Sequence[Task], configs: Sequence[ConfigDict], steps: range, mesh: Mesh
) -> Iterator[Inputs]:
    """The inputs of `steps`, on the devices; stacked if there are several tasks."""
    per_epoch = tasks[0].steps_per_epoch
    makers: list[Any] = []

    def build(step: int) -> Inputs:
        epoch, position = divmod(step, per_epoch)
        if position == 0 or not makers:
            makers[:] = [task.epoch(epoch) for task in tasks]
        batch = stack([make(position) for make in makers])
        knobs = stack([knobs_at(step, per_epoch, config) for config in configs])
        lengths = batch.words.lengths
        placed = shard(batch, mesh, axis=lengths.ndim - 1), replicate(knobs, mesh)
        return Inputs(*placed, int(np.count_nonzero(lengths)), int(lengths.sum()))

    return on_threads(build, steps, 1, AHEAD)


def knobs_at(step: int, per_epoch: int, config: ConfigDict) -> Knobs:
    """All follows from the step and the seed, so a resumed run repeats the uninterrupted one."""
    train, total = config.train, config.train.epochs * per_epoch
    rising = train.warmup * total
    scale = min((step + 1) / max(rising, 1), (total - step) / (total - rising), 1)
    encoder_rate = train.pretrained_rate if is_pretrained(config) else train.learning_rate
    return Knobs(
        rate=np.float32(scale * train.learning_rate),
        encoder_rate=np.float32(scale * encoder_rate),
        weight_decay=np.float32(train.weight_decay),
        clip_norm=np.float32(train.clip_norm),
        noise=np.random.SeedSequence([config.seed, step]).generate_state(1)[0],
    )


def stack(trees: Sequence[Any]) -> Any:
    """Several models' arrays along a new first axis, padded alike. One model needs no axis."""

    def stack_leaves(*leaves: np.ndarray) -> np.ndarray:
        shape = tuple(map(max, zip(*(leaf.shape for leaf in leaves), strict=True)))
        return np.stack([pad_to(np.asarray(leaf), shape) for leaf in leaves])

    return trees[0] if len(trees) == 1 else jax.tree.map(stack_leaves, *trees)


def unstack(tree: Any, count: int) -> list[Any]:
    if count == 1:
        return [tree]
    return [jax.tree.map(lambda leaf, at=at: leaf[at], tree) for at in range(count)]
