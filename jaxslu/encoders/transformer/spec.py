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
from jaxslu.encoders.transformer.network import BertEncoder, BertSizes
from jaxslu.errors import import_extra

WORD_PIECES = 16  # The encoder reads the start of a longer word.


@dataclasses.dataclass(frozen=True)
class BertSpec:
    """Piece n is row n + 1 of the table, as the trainer keeps row 0 for padding."""

    name: str  # Where it came from. Nothing is read from there again.
    sizes: BertSizes
    tokenizer: str  # The text of tokenizer.json.
    table_rows: int

    @property
    def size(self) -> int:
        return self.sizes.size

    @property
    def most_positions(self) -> int:
        return min(self.sizes.positions, MAX_WORDS)

    def module(self, dtype: str = "float32", sharded: bool = False) -> BertEncoder:
        return BertEncoder(self.sizes, dtype=dtype)

    def speller(self, words: Sequence[str], table: np.ndarray | None = None) -> PieceSpeller:
        tokenizer, ends, unknown = self._tokenizer
        encodings = tokenizer.encode_batch_fast(list(words), add_special_tokens=False)
        # The tokenizer drops some characters, and a word of those alone still needs a state.
        pieces = [encoding.ids[:WORD_PIECES] or [unknown] for encoding in encodings]
        ids = np.fromiter(itertools.chain.from_iterable(pieces), np.int32) + 1
        sizes = np.fromiter(map(len, pieces), np.int32)
        return PieceSpeller(ids, offsets_of(sizes), (ends[0] + 1, ends[1] + 1), table, sizes)

    def to_json(self) -> dict[str, Any]:
        fields = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        return {"kind": "bert"} | fields | {"sizes": self.sizes._asdict()}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "BertSpec":
        sizes = BertSizes(**fields["sizes"])
        return cls(fields["name"], sizes, fields["tokenizer"], fields["table_rows"])

    @functools.cached_property
    def _tokenizer(self) -> tuple[Any, list[int], int]:
        tokenizer = import_extra("tokenizers", "pretrained").Tokenizer.from_str(self.tokenizer)
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # A user's "[SEP]" is text.
        unknown = tokenizer.token_to_id(getattr(tokenizer.model, "unk_token", "<unk>"))
        return tokenizer, tokenizer.encode("").ids, unknown
