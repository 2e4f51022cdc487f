"""All that the BiLSTM is apart from its weights."""

import dataclasses
import functools
import itertools
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import jax
import numpy as np
from jax import Array
from jax.sharding import Mesh

from jaxslu.batches.words import Distinct, WordBatch
from jaxslu.config import Config, ModelConfig
from jaxslu.data.files import digest
from jaxslu.data.vectors import Lexicon, read_vectors
from jaxslu.data.vocabulary import WORD_CHARACTERS, Vocabulary, spell
from jaxslu.encoders.bilstm.network import BiLSTMNetwork
from jaxslu.encoders.bilstm.projections import Projections
from jaxslu.encoders.bilstm.serving import ServingNetwork, laid_out, projector
from jaxslu.encoders.bilstm.speller import WordSpeller
from jaxslu.encoders.contract import Encoder, Origin, Portable, Serving, Start, Table, Uses
from jaxslu.errors import UserError
from jaxslu.models.params import TABLE, Params
from jaxslu.runtime.devices import on_cpu
from jaxslu.runtime.mesh import replicate

log = logging.getLogger(__name__)

SIZES = ("char_size", "char_filters", "units", "layers")


@dataclasses.dataclass(frozen=True)
class BiLSTMEncoder(Encoder):
    words: Vocabulary
    alphabet: Vocabulary
    frozen_words: bool  # Whether the word table is pretrained, not learned.
    sizes: dict[str, Any]  # Fields of the network.
    kind = "bilstm"

    @classmethod
    def create(cls, model: ModelConfig) -> Origin:
        sizes = {name: getattr(model, name) for name in SIZES}
        return Origin(cls(Vocabulary(()), Vocabulary(()), False, sizes), {})

    def start(self, config: Config, words: list[str], uses: Uses, table: Table | None) -> Start:
        """A saved model's words and characters keep their numbers, and the data's follow."""
        model, frozen = config.model, None
        if model.vectors:
            # Dev and test words get no special place, so that their scores hold for any new text.
            version = digest(Path(model.vectors))
            known, frozen = _vectors(model.vectors, frozenset(words), model.vector_words, version)
            if table is not None and (not self.frozen_words or frozen[0].size != table[0].size):
                raise UserError("model.vectors are not those that train.init_from was trained with")
        elif self.frozen_words:
            known, frozen = self.words, table
        else:
            known = Vocabulary([*self.words.items, *itertools.compress(words, uses)])
        alphabet = Vocabulary([*self.alphabet.items, *sorted(set("".join(words)))])
        grown = BiLSTMEncoder(known, alphabet, frozen is not None, self.sizes)

        network = grown.network().clone(
            input_dropout=model.input_dropout, dropout=model.dropout, sharded=jax.device_count() > 1
        )
        speller = grown.speller(words)
        # Characters are most of what a step's input weighs.
        narrow = speller.chars.astype(np.min_scalar_type(alphabet.size + 1))
        speller = dataclasses.replace(speller, chars=narrow)
        if frozen is not None:
            return Start(grown, network, speller, frozen.shape, None, frozen)
        chances = model.word_dropout / np.maximum(model.word_dropout + uses, 1e-9)
        # Room for every word of the corpus lets the baseline and its rival share compiled steps.
        rows = len({*self.words.items, *words}) + 1
        shape = rows, model.word_size if table is None else table.shape[1]
        return Start(grown, network, dataclasses.replace(speller, hide_chance=chances), shape, None)

    def network(self) -> BiLSTMNetwork:
        return BiLSTMNetwork(self.alphabet.size, **self.sizes)

    def speller(self, words: Sequence[str], table: Table | None = None) -> WordSpeller:
        return WordSpeller(self.words.ids(words), spell(words, self.alphabet), table)

    @property
    def work(self) -> int:
        return 20 * self.sizes["units"] ** 2 * self.sizes["layers"]

    @classmethod
    def identity(cls, model: ModelConfig) -> dict[str, Any]:
        return {"model.vectors": digest(Path(model.vectors))} if model.vectors else {}

    def saved_table(self, table: Table) -> Table:
        return table[: self.words.size]

    def serving(self, weights: Params, mesh: Mesh) -> Serving:
        if mesh.size > 1 or not on_cpu():
            plain = super().serving(weights, mesh)
            return plain._replace(network=plain.network.clone(sharded=mesh.size > 1))
        network = ServingNetwork(self.alphabet.size, **self.sizes)
        params = replicate(laid_out(weights["network"]["encoder"]), mesh)
        project = functools.partial(projector(network), {"params": params})
        return Serving(network, params, Projections(self.speller, weights[TABLE], project).speller)

    def portable(self) -> Portable:
        def read(words: Array, characters: Array, lengths: Array) -> WordBatch:
            distinct = Distinct(characters.reshape(-1, WORD_CHARACTERS), words.ravel(), None)
            return WordBatch(jax.numpy.arange(words.size).reshape(words.shape), lengths, distinct)

        vocabulary = {
            "words": {word: row for row, word in enumerate(self.words.items, 1)},
            "characters": {letter: row for row, letter in enumerate(self.alphabet.items, 2)},
        }
        shapes = "batch, time", f"batch, time, {WORD_CHARACTERS}", "batch"
        return Portable(shapes, read, vocabulary)

    def to_json(self) -> dict[str, Any]:
        lists = {"words": self.words.items, "alphabet": self.alphabet.items}
        return {"kind": self.kind} | vars(self) | lists

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        return cls(Vocabulary(fields.pop("words")), Vocabulary(fields.pop("alphabet")), **fields)


@functools.lru_cache(maxsize=1)
def _vectors(path: str, words: frozenset[str], most: int, _digest: str) -> Lexicon:
    lexicon = read_vectors(path, words, most)
    known = np.count_nonzero(lexicon.words.ids(words))
    log.info(f"{path} has vectors for {known:,} of the {len(words):,} training words.")
    return lexicon
