"""Runs a trained network over sentences."""

import functools
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

import jax
import numpy as np
from flax import linen as nn
from jax.sharding import Mesh

from jaxslu.batches.ahead import ahead
from jaxslu.batches.inference import SMALL_CALLS, batch_shape, word_batches
from jaxslu.batches.words import WordBatch
from jaxslu.compiling import quick_jit
from jaxslu.encoders.specs import BiLSTMSpec, EncoderSpec
from jaxslu.models.serving import ServingEncoder
from jaxslu.task import TABLE, Params
from jaxslu.training.mesh import data_mesh, replicate, replicated, shard

IN_FLIGHT = 4  # Batches that the device works on while the host reads earlier ones.


class Runner:
    """Holds a network's weights on the devices. Without a mesh, it uses this process's first."""

    def __init__(self, spec: EncoderSpec, weights: Params, mesh: Mesh | None = None) -> None:
        self.spec, self.table = spec, weights[TABLE]
        self.mesh = data_mesh(local=True) if mesh is None else mesh
        self.params = replicate(weights["network"], self.mesh)
        self.encoder = spec.module(sharded=self.mesh.size > 1)  # To build the network round.
        if isinstance(spec, BiLSTMSpec) and self.mesh.size == 1 and jax.default_backend() == "cpu":
            self.encoder = ServingEncoder(spec.alphabet.size, **spec.sizes)

    def batches(self, sentences: Sequence[Sequence[str]]) -> Iterator[tuple[list[int], WordBatch]]:
        """Each sentence with words once, as (their places in `sentences`, batch)."""
        spell = functools.partial(self.spec.speller, table=self.table)
        return word_batches(sentences, spell, self.spec.most_positions, self.mesh.size)

    def blank_batches(self, max_length: int, max_sentences: int) -> Iterator[WordBatch]:
        """One batch of each shape that calls within these limits can need, for warming up."""
        speller, most = self.spec.speller(["a"], self.table), self.spec.most_positions
        counts = {min(count, max_sentences) for count in (*SMALL_CALLS, max_sentences)}
        shapes = {
            batch_shape(speller, positions, count, most, self.mesh.size)
            for positions in range(1, min(max_length, most) + 1)
            for count in counts
        }
        for rows, width in sorted(shapes):
            yield speller.batch(np.zeros((rows, width), np.int32), np.ones(rows, np.int32))

    def apply(self, network: nn.Module, method: str, batch: Any, *static: Hashable) -> Any:
        """Starts `network.method(batch, *static)`. Each array but `Distinct`'s has a batch axis."""
        if self.mesh.size > 1:  # For one device, `jit` places arrays several times faster.
            batch = shard(batch, self.mesh)
        return _compiled(network, method, static, self.mesh)(self.params, batch)

    def run(
        self, network: nn.Module, method: str, sentences: Sequence[Sequence[str]], *static: Hashable
    ) -> Iterator[tuple[list[int], Any]]:
        """The method's NumPy results for each batch. Row i is that of sentence `places[i]`."""
        started = (
            (places, self.apply(network, method, batch, *static))
            for places, batch in self.batches(sentences)
        )
        for places, results in ahead(started, IN_FLIGHT):
            yield places, jax.device_get(results)


@functools.cache
def _compiled(network: nn.Module, method: str, static: tuple, mesh: Mesh) -> Callable[..., Any]:
    """Shared by all models of one shape, such as a run's after each epoch."""

    def predict(params: Any, batch: Any) -> Any:
        return network.apply({"params": params}, batch, *static, method=method)

    return quick_jit(predict, out_shardings=replicated(mesh))
