"""Decides what encoder a config and its data call for, and a network's first weights."""

import dataclasses
import functools
import itertools
import logging
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
from flax import linen as nn
from jaxtyping import Float

from jaxslu.batches.spellers import Speller, WordSpeller
from jaxslu.config import Config, ModelConfig, is_pretrained
from jaxslu.data.files import digest
from jaxslu.data.vectors import Lexicon, read_vectors
from jaxslu.data.vocabulary import Vocabulary
from jaxslu.encoders.bilstm.spec import BiLSTMSpec
from jaxslu.encoders.specs import EncoderSpec, from_json
from jaxslu.encoders.transformer.spec import BertSpec
from jaxslu.encoders.transformer.weights import read_pretrained
from jaxslu.errors import UserError
from jaxslu.models.params import TABLE, Params
from jaxslu.runtime.compiling import quick_jit
from jaxslu.runtime.devices import pace, training_dtype
from jaxslu.runtime.keys import quick_key
from jaxslu.store import SavedModel, load_folder

log = logging.getLogger(__name__)

SIZES = ("char_size", "char_filters", "units", "layers")
TABLE_SCALE = 0.3  # Of learned embeddings at the start; about that of pretrained vectors.


class Blueprint(NamedTuple):
    spec: EncoderSpec
    module: nn.Module  # For training: with dropout, at the config's precision.
    speller: Speller  # For the corpus's words.
    frozen_table: np.ndarray | None
    table_shape: tuple[int, int]
    inherited: Params  # Pretrained weights, or those of `train.init_from`.
    before: dict[str, Any] | None  # The whole saved spec of `train.init_from`.

    @property
    def work(self) -> int:
        return _work(self.spec)

    @property
    def compile_cost(self) -> float:
        """How many positions could be trained while one shape compiles."""
        return pace().compile_cost(self.work)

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
        return params | {TABLE: table[: self.spec.table_rows]}

    def _sample(self) -> Any:
        words = self.spec.speller([""]).batch(np.zeros((1, 3), np.int32), np.ones(1, np.int32))
        vectors = np.zeros((len(words.distinct.ids), self.table_shape[1]), np.float32)
        return words._replace(distinct=words.distinct._replace(vectors=vectors))


def draw_up(config: Config, words: list[str], uses: Float[np.ndarray, " words"]) -> Blueprint:
    """`words` are the corpus's different words, and `uses` how often an epoch shows each."""
    saved, model = _starting_point(config), config.model
    old, inherited = (from_json(saved.spec["encoder"]), saved.weights) if saved else (None, {})
    before = saved.spec if saved else None

    if is_pretrained(config):
        bert, inherited = (old, inherited) if old else read_pretrained(model.encoder)
        assert isinstance(bert, BertSpec)
        dtype = training_dtype(config.train.precision, _work(bert))
        module: nn.Module = bert.module(dtype).clone(dropout=model.pretrained_dropout)
        shape = inherited[TABLE].shape
        return Blueprint(bert, module, bert.speller(words), None, shape, inherited, before)

    assert not isinstance(old, BertSpec)
    spec, frozen, shape = _bilstm(model, words, uses, old, inherited.get(TABLE))
    dtype = training_dtype(config.train.precision, _work(spec))
    module = spec.module(dtype, sharded=jax.device_count() > 1)
    module = module.clone(input_dropout=model.input_dropout, dropout=model.dropout)
    odds = 0 if spec.frozen_words else model.word_dropout
    speller: WordSpeller = dataclasses.replace(
        spec.speller(words), hide_chance=odds / np.maximum(odds + uses, 1e-9)
    )
    return Blueprint(spec, module, speller, frozen, shape, inherited, before)


def _work(spec: EncoderSpec) -> int:
    """About how many multiplications the encoder has for each position."""
    if isinstance(spec, BiLSTMSpec):
        return 5 * spec.size**2 * spec.sizes["layers"]
    return 12 * spec.size**2 * spec.sizes.layers


def _starting_point(config: Config) -> SavedModel | None:
    if not (folder := config.train.init_from):
        return None
    saved = load_folder(folder)
    if saved.task != config.task or "encoder" not in saved.spec:
        raise UserError(f"train.init_from={folder} is not a network of the task {config.task}")
    if (saved.spec["encoder"]["kind"] == "bert") != is_pretrained(config):
        name = saved.spec["encoder"].get("name", "bilstm")
        raise UserError(f"train.init_from={folder} has another encoder; set model.encoder={name}")
    log.info("Continuing from %s, with its sizes.", folder)
    return saved


def _bilstm(
    model: ModelConfig,
    words: list[str],
    uses: np.ndarray,
    old: BiLSTMSpec | None,
    old_table: np.ndarray | None,
) -> tuple[BiLSTMSpec, np.ndarray | None, tuple[int, int]]:
    """A saved model's words and characters keep their numbers, and the data's new ones follow."""
    nothing = Vocabulary(())
    old = old or BiLSTMSpec(nothing, nothing, False, {name: getattr(model, name) for name in SIZES})
    frozen: np.ndarray | None = None
    if model.vectors:
        # Dev and test words get no special place, so that their scores hold for any new text.
        version = digest(Path(model.vectors))
        known, frozen = _read_vectors(model.vectors, frozenset(words), model.vector_words, version)
        if old_table is not None and (not old.frozen_words or frozen[0].size != old_table[0].size):
            raise UserError("model.vectors are not those that train.init_from was trained with")
    elif old.frozen_words:
        known, frozen = old.words, old_table
    else:
        known = Vocabulary([*old.words.items, *itertools.compress(words, uses)])
    alphabet = Vocabulary([*old.alphabet.items, *sorted(set("".join(words)))])
    # Room for every word of the corpus lets the baseline and its rival share compiled steps.
    rows = len({*old.words.items, *words}) + 1
    width = model.word_size if old_table is None else old_table.shape[1]
    spec = BiLSTMSpec(known, alphabet, frozen is not None, old.sizes)
    return spec, frozen, (rows, width) if frozen is None else frozen.shape


@functools.lru_cache(maxsize=1)
def _read_vectors(path: str, words: frozenset[str], most: int, _digest: str) -> Lexicon:
    lexicon = read_vectors(path, words, most)
    known = np.count_nonzero(lexicon.words.ids(words))
    log.info(f"{path} has vectors for {known:,} of the {len(words):,} training words.")
    return lexicon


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
