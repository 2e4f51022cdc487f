"""All that a pretrained encoder is apart from its weights."""

import dataclasses
import functools
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from jaxslu.batches.ragged import offsets_of
from jaxslu.batches.spellers import PieceSpeller
from jaxslu.batches.words import MAX_WORDS
from jaxslu.encoders.transformer.families import FAMILIES, Sizes
from jaxslu.encoders.transformer.network import BertEncoder
from jaxslu.encoders.transformer.tokenizer import WORD_PIECES as WORD_PIECES
from jaxslu.encoders.transformer.tokenizer import WordTokenizer


@dataclasses.dataclass(frozen=True)
class BertSpec:
    """Piece n is row n + 1 of the table, as the trainer keeps row 0 for padding."""

    name: str  # Where it came from. Nothing is read from there again.
    sizes: Sizes
    tokenizer: str  # The text of tokenizer.json.
    table_rows: int
    family: str = "bert"
    cased: bool = False  # Whether it should be given words in their written case.

    @property
    def size(self) -> int:
        return self.sizes.size

    @property
    def most_positions(self) -> int:
        return min(self.sizes.positions, MAX_WORDS)

    @property
    def rate(self) -> float:
        """A peak learning rate for fine-tuning. Wider models need lower ones."""
        return FAMILIES[self.family].rate * (
            2 if self.size < 768 else 1 if self.size < 1024 else 0.4
        )

    def module(self, dtype: str = "float32", sharded: bool = False) -> BertEncoder:
        return BertEncoder(self.sizes, dtype=dtype)

    def speller(self, words: Sequence[str], table: np.ndarray | None = None) -> PieceSpeller:
        tokenizer = self._tokenizer
        pieces = tokenizer.pieces(words)
        ids = np.fromiter(itertools.chain.from_iterable(pieces), np.int32) + 1
        sizes = np.fromiter(map(len, pieces), np.int32)
        ends = tokenizer.opening + 1, tokenizer.closing + 1
        return PieceSpeller(ids, offsets_of(sizes), ends, table, sizes)

    def to_json(self) -> dict[str, Any]:
        fields = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        return {"kind": "bert"} | fields | {"sizes": self.sizes._asdict()}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "BertSpec":
        fields = fields | {"sizes": Sizes(**fields["sizes"])}
        return cls(**{key: value for key, value in fields.items() if key != "kind"})

    @functools.cached_property
    def _tokenizer(self) -> WordTokenizer:
        return WordTokenizer(self.tokenizer)
