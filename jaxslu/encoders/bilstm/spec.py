"""All that the BiLSTM is apart from its weights."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from jaxslu.batches.spellers import WordSpeller
from jaxslu.batches.words import MAX_WORDS
from jaxslu.data.vocabulary import Vocabulary, spell
from jaxslu.models import BiLSTMEncoder


@dataclasses.dataclass(frozen=True)
class BiLSTMSpec:
    words: Vocabulary
    alphabet: Vocabulary
    frozen_words: bool  # Whether the word table is pretrained, not learned.
    sizes: dict[str, Any]  # Fields of the module.
    most_positions = MAX_WORDS

    @property
    def size(self) -> int:
        """Of a word's state."""
        return 2 * self.sizes["units"]

    @property
    def table_rows(self) -> int:
        return self.words.size

    def module(self, dtype: str = "float32", sharded: bool = False) -> BiLSTMEncoder:
        return BiLSTMEncoder(self.alphabet.size, **self.sizes, dtype=dtype, sharded=sharded)

    def speller(self, words: Sequence[str], table: np.ndarray | None = None) -> WordSpeller:
        return WordSpeller(self.words.ids(words), spell(words, self.alphabet), table)

    def to_json(self) -> dict[str, Any]:
        lists = {"words": self.words.items, "alphabet": self.alphabet.items}
        return {"kind": "bilstm"} | vars(self) | lists

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "BiLSTMSpec":
        words, alphabet = Vocabulary(fields["words"]), Vocabulary(fields["alphabet"])
        return cls(words, alphabet, fields["frozen_words"], fields["sizes"])
