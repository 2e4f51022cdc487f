"""Runs a trained network over sentences."""

import functools
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

import jax
import numpy as np
from flax import linen as nn
from jax.sharding import Mesh

from jaxslu.batches.ahead import ahead, on_threads
from jaxslu.batches.inference import SMALL_CALLS, batch_shape, word_batches
from jaxslu.batches.words import WordBatch
from jaxslu.encoders.contract import Encoder
from jaxslu.models.params import Params
from jaxslu.runtime.compiling import quick_jit
from jaxslu.runtime.devices import on_cpu, refuse_forks
from jaxslu.runtime.mesh import data_mesh, replicate, replicated, shard

IN_FLIGHT = 4  # Batches that the device works on while the host reads earlier ones.


class Runner:
    """Holds a network's weights on the devices. Without a mesh, it uses this process's first.

    Build the network round its `encoder`. A mesh is given by a training run, which scores few
    sentences for each compilation, and so pads more.
    """

    def __init__(self, spec: Encoder, weights: Params, mesh: Mesh | None = None) -> None:
        refuse_forks()
        self.spec, self.mesh = spec, data_mesh(local=True) if mesh is None else mesh
        self.encoder, params, self._spell = spec.serving(weights, self.mesh)
        self.params = replicate(weights["network"] | {"encoder": params}, self.mesh)
        self._on_one_cpu = self.mesh.size == 1 and on_cpu()
        is_padding_dear = on_cpu() and not self.encoder.recurrent
        self._least_width = 0 if mesh is None else 16 if is_padding_dear else 32

    def batches(self, sentences: Sequence[Sequence[str]]) -> Iterator[tuple[list[int], WordBatch]]:
        """Each sentence with words once, as (their places in `sentences`, batch)."""
        refuse_forks()
        most = self.spec.most_positions
        return word_batches(sentences, self._spell, most, self.mesh.size, self._least_width)

    def blank_batches(self, max_length: int, max_sentences: int) -> Iterator[WordBatch]:
        """One batch of each shape that calls within these limits can need, for warming up."""
        refuse_forks()
        speller, most = self._spell(["a"]), self.spec.most_positions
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
        self,
        network: nn.Module,
        method: str,
        sentences: Sequence[Sequence[str]],
        make_input: Callable[[list[int], WordBatch], Any] = lambda places, batch: batch,
    ) -> Iterator[tuple[list[int], Any]]:
        """The method's NumPy results for each batch. Row i is that of sentence `places[i]`."""

        def start(item: tuple[list[int], WordBatch]) -> tuple[list[int], Any]:
            return item[0], self.apply(network, method, make_input(*item))

        def finish(item: tuple[list[int], Any]) -> tuple[list[int], Any]:
            return item[0], jax.tree.map(np.asarray, item[1])

        batches = self.batches(sentences)
        if self._on_one_cpu and len(sentences) > max(SMALL_CALLS):
            # One thread's programs run in turn, and all cores but one idle between their matmuls.
            return on_threads(lambda item: finish(start(item)), batches, 2, IN_FLIGHT)
        return map(finish, ahead(map(start, batches), IN_FLIGHT))


@functools.cache
def _compiled(network: nn.Module, method: str, static: tuple, mesh: Mesh) -> Callable[..., Any]:
    """Shared by all models of one shape, such as a run's after each epoch."""

    def predict(params: Any, batch: Any) -> Any:
        return network.apply({"params": params}, batch, *static, method=method)

    return quick_jit(predict, out_shardings=replicated(mesh))
