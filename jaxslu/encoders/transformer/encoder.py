"""All that a pretrained transformer is apart from its weights."""

import dataclasses
import functools
import itertools
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxslu.batches.ragged import offsets_of
from jaxslu.batches.words import MAX_WORDS, Distinct, Pieces, WordBatch
from jaxslu.config import Config, ModelConfig
from jaxslu.data.files import digest
from jaxslu.encoders.contract import Encoder, Origin, Portable, Start, Table, Uses
from jaxslu.encoders.transformer.families import FAMILIES, Sizes
from jaxslu.encoders.transformer.network import TransformerNetwork
from jaxslu.encoders.transformer.speller import PieceSpeller, WordTokenizer


@dataclasses.dataclass(frozen=True)
class TransformerEncoder(Encoder):
    """Piece n is row n + 1 of the table, as the trainer keeps row 0 for padding."""

    name: str  # Where it came from. Nothing is read from there again.
    sizes: Sizes
    tokenizer: str  # The text of tokenizer.json.
    family: str = "bert"
    cased: bool = False
    kind, pretrained = "bert", True

    @classmethod
    def create(cls, model: ModelConfig) -> Origin:
        from jaxslu.encoders.transformer.weights import read_pretrained  # Prediction needs none.

        fields, weights = read_pretrained(model.encoder)
        return Origin(cls(model.encoder, **fields), weights)

    def start(self, config: Config, words: list[str], uses: Uses, table: Table | None) -> Start:
        assert table is not None
        network = self.network().clone(dropout=config.model.pretrained_dropout)
        rate = self.rate if (given := config.train.pretrained_rate) is None else given
        return Start(self, network, self.speller(words), table.shape, rate)

    def network(self) -> TransformerNetwork:
        return TransformerNetwork(self.sizes)

    def speller(self, words: Sequence[str], table: Table | None = None) -> PieceSpeller:
        tokenizer = self._tokenizer
        pieces = tokenizer.pieces(words)
        ids = np.fromiter(itertools.chain.from_iterable(pieces), np.int32) + 1
        sizes = np.fromiter(map(len, pieces), np.int32)
        ends = tokenizer.opening + 1, tokenizer.closing + 1
        return PieceSpeller(ids, offsets_of(sizes), ends, table)

    @property
    def work(self) -> int:
        return 12 * self.sizes.size**2 * self.sizes.layers

    @property
    def most_positions(self) -> int:
        return min(self.sizes.positions, MAX_WORDS)

    @property
    def label(self) -> str:
        return self.name

    @property
    def rate(self) -> float:
        """The usual peak for fine-tuning. Wider models need lower ones."""
        size = self.sizes.size
        return FAMILIES[self.family].rate * (2 if size < 768 else 1 if size < 1024 else 0.4)

    @classmethod
    def identity(cls, model: ModelConfig) -> dict[str, Any]:
        from jaxslu.encoders.transformer.hub import CONFIG, find_files

        if not ((folder := Path(model.encoder).expanduser()) / CONFIG).is_file():
            return {}
        return {"model.encoder": [digest(file) for file in find_files(str(folder)).values()]}

    def portable(self) -> Portable:
        def read(pieces: Array, counts: Array, firsts: Array, lengths: Array) -> WordBatch:
            index = jnp.arange(pieces.size).reshape(pieces.shape)
            distinct = Distinct(None, pieces.ravel() + 1, None)
            return WordBatch(index, lengths, distinct, Pieces(counts, firsts))

        ids = {name: getattr(self._tokenizer, name) for name in ("opening", "closing", "unknown")}
        # Published files pad and truncate, which would spoil a word's pieces.
        plain = json.loads(self.tokenizer) | {"padding": None, "truncation": None}
        return Portable(("batch, time", "batch") * 2, read, ids, json.dumps(plain))

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"sizes": self.sizes._asdict()}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        fields.pop("table_rows", None)  # Of format 1.
        return cls(sizes=Sizes(**fields.pop("sizes")), **fields)

    @functools.cached_property
    def _tokenizer(self) -> WordTokenizer:
        return WordTokenizer(self.tokenizer)
