"""Decides what model a config and its data call for, and its first weights."""

import functools
import itertools
import logging
import os
from typing import NamedTuple

import jax
import numpy as np
from ml_collections import ConfigDict

from jaxslu.batches.words import Distinct, WordBatch
from jaxslu.compiling import quick_jit
from jaxslu.config import uses_hypotheses
from jaxslu.data.vectors import Lexicon, read_vectors
from jaxslu.data.vocabulary import WORD_CHARACTERS, Vocabulary
from jaxslu.errors import UserError
from jaxslu.slu.network import Network
from jaxslu.slu.prepare import Prepared
from jaxslu.slu.spec import Spec
from jaxslu.store import load_folder
from jaxslu.task import TABLE, Params
from jaxslu.text import Normaliser

log = logging.getLogger(__name__)

SIZES = ("char_size", "char_filters", "units", "layers")
TABLE_SCALE = 0.3  # Of learned embeddings at the start; about that of pretrained vectors.


class Blueprint(NamedTuple):
    spec: Spec
    uses: np.ndarray  # How often an epoch shows each of the corpus's words.
    frozen_table: np.ndarray | None
    table_shape: tuple[int, int]
    inherited: Params  # The weights of `train.init_from`, if any.

    def param_shapes(self) -> Params:
        network = self.spec.network()
        params = {"network": jax.eval_shape(_initialiser(network, self.table_shape[1]), 0)}
        if self.frozen_table is None:
            params[TABLE] = jax.ShapeDtypeStruct(self.table_shape, np.float32)
        return params

    def initial_params(self, seed: int) -> Params:
        network = _initialiser(self.spec.network(), self.table_shape[1])(seed)
        params = {"network": jax.tree.map(np.array, network)}
        if self.frozen_table is None:
            table = np.random.default_rng(seed).standard_normal(self.table_shape, np.float32)
            table[0] = 0
            params[TABLE] = TABLE_SCALE * table
        _inherit(params, self.inherited)
        return params


def draw_up(config: ConfigDict, prepared: Prepared) -> Blueprint:
    """A saved model's words and labels keep their numbers, and the data's new ones follow."""
    corpus, model = prepared.corpus, config.model
    old, inherited = _starting_point(config)
    uses = corpus.arrays.counts[: 2 if uses_hypotheses(config) else 1].sum(axis=0)
    if old.frozen_words and not model.vectors:
        words, frozen = old.words, inherited[TABLE]
    elif model.vectors:
        # Dev and test words get no special place, so that their scores hold for any new text.
        words, frozen = _read_vectors(model.vectors, corpus.words, model.vector_words)
    else:
        words = Vocabulary([*old.words.items, *itertools.compress(corpus.words, uses)])
        frozen = None
    # Room for every word of the corpus lets the baseline and its rival share compiled steps.
    rows = len({*old.words.items, *corpus.words}) + 1
    width = inherited[TABLE].shape[1] if inherited else model.word_size
    if inherited and frozen is not None and (not old.frozen_words or frozen.shape[1] != width):
        raise UserError("model.vectors are not those that train.init_from was trained with")

    intents, slot_types = _heads(model.heads, prepared)
    synonyms = {
        name: old.synonyms.get(name, {}) | prepared.synonyms.get(name, {})
        for name in old.synonyms | prepared.synonyms
    }
    spec = Spec(
        normaliser=old.normaliser,
        words=words,
        alphabet=Vocabulary([*old.alphabet.items, *sorted(set("".join(corpus.words)))]),
        frozen_words=frozen is not None,
        sizes=old.sizes,
        intents=list(dict.fromkeys(old.intents + intents)) if intents else [],
        slot_types=list(dict.fromkeys(old.slot_types + slot_types)) if slot_types else [],
        synonyms=synonyms,
    )
    shape = (rows, width) if frozen is None else frozen.shape
    return Blueprint(spec, uses, frozen, shape, inherited)


def _starting_point(config: ConfigDict) -> tuple[Spec, Params]:
    normaliser, folder = Normaliser(config.data.language), config.train.init_from
    if not folder:
        sizes, nothing = {name: config.model[name] for name in SIZES}, Vocabulary(())
        return Spec(normaliser, nothing, nothing, False, sizes, [], [], {}), {}
    saved = load_folder(folder)
    spec = Spec.from_json(saved.spec)
    if spec.normaliser != normaliser:
        raise UserError(
            f"train.init_from={folder} reads text as {spec.normaliser}, and this run as "
            f"{normaliser}; set data.language to match"
        )
    log.info("Continuing from %s, with its sizes.", folder)
    return spec, saved.weights


def _heads(heads: str, prepared: Prepared) -> tuple[list[str], list[str]]:
    labels = {"intent": prepared.corpus.intents, "slots": prepared.corpus.slot_types}
    wanted = {"auto": [name for name in labels if labels[name]], "joint": list(labels)}
    chosen = wanted.get(heads, [heads])
    if not chosen:
        raise UserError("the training rows have neither intents nor slots; see docs/data.md")
    for name in chosen:
        if not labels[name]:
            raise UserError(f"model.heads={heads}, but no training row has {name} labels")
    intents, slot_types = (labels[name] if name in chosen else [] for name in labels)
    return intents, slot_types


def _read_vectors(path: str, words: list[str], most: int) -> Lexicon:
    status = os.stat(path)  # noqa: PTH116
    return _read_vectors_once(path, frozenset(words), most, (status.st_mtime_ns, status.st_size))


@functools.lru_cache(maxsize=1)
def _read_vectors_once(path: str, words: frozenset[str], most: int, _version: tuple) -> Lexicon:
    lexicon = read_vectors(path, words, most)
    known = np.count_nonzero(lexicon.words.ids(words))
    log.info(f"{path} has vectors for {known:,} of the {len(words):,} training words.")
    return lexicon


@functools.cache
def _initialiser(network: Network, word_size: int) -> jax.stages.Wrapped:
    zeros = functools.partial(np.zeros, dtype=np.int32)
    distinct = Distinct(zeros((1, WORD_CHARACTERS)), zeros(1), np.zeros((1, word_size), "f"))
    words = WordBatch(zeros((1, 1)), zeros(1), distinct)
    # XLA's own generator compiles a third faster than the default one.
    return quick_jit(lambda seed: network.init(jax.random.key(seed, impl="rbg"), words)["params"])


def _inherit(params: Params, old: Params) -> None:
    """Copies each old array into the corner of the new one, which may have grown."""
    for name in params.keys() & old.keys():
        if isinstance(params[name], dict):
            _inherit(params[name], old[name])
        else:
            params[name][tuple(slice(size) for size in old[name].shape)] = old[name]
