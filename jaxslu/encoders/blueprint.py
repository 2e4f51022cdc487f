"""An encoder set up for one run, and the first weights of a network round it."""

import functools
import math
from typing import Any, NamedTuple

import jax
import numpy as np
from flax import linen as nn

from jaxslu.batches.spellers import Speller
from jaxslu.config import Config
from jaxslu.encoders.contract import Encoder, EncoderNetwork, Origin, Table, Uses
from jaxslu.models.params import TABLE, Params
from jaxslu.runtime.compiling import quick_jit
from jaxslu.runtime.devices import pace, training_dtype
from jaxslu.runtime.keys import quick_key

TABLE_SCALE = 0.3  # Of learned embeddings at the start; about that of pretrained vectors.


class Schedule(NamedTuple):
    """What unset keys mean."""

    epochs: int
    least_steps: int  # A small set gets more epochs.
    rate: float


FROM_SCRATCH, PRETRAINED = Schedule(12, 72, 0.015), Schedule(4, 36, 0.004)


class Blueprint(NamedTuple):
    """The fields of a `Start`, what the run inherits, and how long and fast it learns."""

    spec: Encoder
    module: EncoderNetwork  # At the config's precision.
    speller: Speller
    table_shape: tuple[int, int]
    rate: float
    frozen_table: Table | None
    inherited: Params  # Pretrained weights, or those of `train.init_from`.
    epochs: int
    head_rate: float

    @property
    def compile_cost(self) -> float:
        """How many positions could be trained while one shape compiles."""
        return pace().compile_cost(self.spec.work)

    def param_shapes(self, network: nn.Module) -> Params:
        """`network.__call__` must take a `WordBatch` alone, and make every parameter."""
        params = {"network": jax.eval_shape(_initialiser(network), 0, self._sample())}
        if self.frozen_table is None:
            params[TABLE] = jax.ShapeDtypeStruct(self.table_shape, np.float32)
        return params

    def initial_params(self, network: nn.Module, seed: int) -> Params:
        params = {"network": jax.tree.map(np.array, _initialiser(network)(seed, self._sample()))}
        if self.frozen_table is None:
            table = np.random.default_rng(seed).standard_normal(self.table_shape, np.float32)
            table[0] = 0
            params[TABLE] = TABLE_SCALE * table
        _inherit(params, self.inherited)
        return params

    def weights(self, params: Params) -> Params:
        """What a model folder holds and a `Runner` takes."""
        table = np.asarray(params.get(TABLE, self.frozen_table))
        return params | {TABLE: self.spec.saved_table(table)}

    def _sample(self) -> Any:
        words = self.spec.speller([""]).batch(np.zeros((1, 3), np.int32), np.ones(1, np.int32))
        vectors = np.zeros((len(words.distinct.ids), self.table_shape[1]), np.float32)
        return words._replace(distinct=words.distinct._replace(vectors=vectors))


def draw_up(
    config: Config, origin: Origin, words: list[str], uses: Uses, rows: int = 0
) -> Blueprint:
    """`words` are the corpus's different words. An epoch has about so many `rows`, if not 0."""
    train = config.train
    start = origin.encoder.start(config, words, uses, origin.weights.get(TABLE))
    usual = PRETRAINED if start.encoder.pretrained else FROM_SCRATCH
    enough = math.ceil(usual.least_steps / math.ceil(rows / train.batch_size)) if rows else 0
    rate = usual.rate if train.learning_rate is None else train.learning_rate
    return Blueprint(
        start.encoder,
        start.network.clone(dtype=training_dtype(train.precision, start.encoder.work)),
        start.speller,
        start.table_shape,
        rate if start.rate is None else start.rate,
        start.frozen_table,
        origin.weights,
        train.epochs or max(usual.epochs, enough),
        rate,
    )


@functools.cache
def _initialiser(network: nn.Module) -> jax.stages.Wrapped:
    return quick_jit(lambda seed, words: network.init(quick_key(seed), words)["params"])


def _inherit(params: Params, old: Params) -> None:
    """Copies each old array into the corner of the new one, which may have grown."""
    for name in params.keys() & old.keys():
        if isinstance(params[name], dict):
            _inherit(params[name], old[name])
        else:
            params[name][tuple(slice(size) for size in old[name].shape)] = old[name]
