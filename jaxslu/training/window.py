"""Many steps' inputs as a few arrays, whatever the shapes of their batches.

A step's batch is one row of a buffer for each number type, so a window takes a few transfers and
the device cuts the batches out for itself.
"""

import collections
import dataclasses
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Array, Shaped

from jaxslu.batches.words import Batch

Buffers = dict[str, Shaped[Any, "*steps size"]]  # By number type.


class Knobs(NamedTuple):
    """A step's settings. As data, they cost no compilation and can differ under `vmap`."""

    rate: Any
    encoder_rate: Any  # Of the encoder and the word table.
    weight_decay: Any
    clip_norm: Any
    noise: Any


class Layout(NamedTuple):
    """Where the arrays of one shape of batch lie in a step's rows."""

    tree: Any
    arrays: tuple[tuple[str, tuple[int, ...]], ...]  # Each one's number type and shape.

    @classmethod
    def of(cls, batches: list[Batch]) -> "Layout":
        """With room for any of these, whose arrays have a leading axis of steps."""
        arrays = (
            (
                leaves[0].dtype.name,
                tuple(map(max, zip(*(x.shape[1:] for x in leaves), strict=True))),
            )
            for leaves in zip(*map(jax.tree.leaves, batches), strict=True)
        )
        return cls(jax.tree.structure(batches[0]), tuple(arrays))

    def sizes(self) -> collections.Counter[str]:
        return collections.Counter({kind: place.stop for kind, place, _ in self._places()})

    def write(self, buffers: Buffers, steps: np.ndarray, batch: Batch) -> None:
        for (kind, place, shape), leaf in zip(self._places(), jax.tree.leaves(batch), strict=True):
            room = buffers[kind][:, place].reshape(-1, *shape, copy=False)
            room[steps, *map(slice, leaf.shape[1:])] = leaf

    def read(self, rows: dict[str, Array]) -> Batch:
        leaves = (rows[kind][place].reshape(shape) for kind, place, shape in self._places())
        return jax.tree.unflatten(self.tree, leaves)

    def _places(self) -> Iterator[tuple[str, slice, tuple[int, ...]]]:
        ends: collections.Counter[str] = collections.Counter()
        for kind, shape in self.arrays:
            start = ends[kind]
            ends[kind] += math.prod(shape)
            yield kind, slice(start, ends[kind]), shape


@jax.tree_util.register_dataclass
@dataclasses.dataclass
class Window:
    """Its arrays have room for more steps than `count`, so that all calls share one program."""

    count: Any  # Int[]
    shapes: Any  # Int[steps]: which layout each step has.
    knobs: Knobs  # Each [models, steps].
    buffers: Buffers  # Each [models, steps, size].
    layouts: tuple[Layout, ...] = dataclasses.field(metadata={"static": True})

    def at(self, step: Any, model: int | slice) -> tuple[Knobs, Buffers]:
        return jax.tree.map(lambda leaf: leaf[model, step], (self.knobs, self.buffers))
