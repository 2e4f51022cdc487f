"""From words to their pieces, and from rows of word numbers to rows of pieces."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from jaxtyping import Float, Int

from jaxslu.batches.ragged import filled, offsets_of
from jaxslu.batches.spellers import Lengths, Noise, Numbers, Room, Speller
from jaxslu.batches.words import Distinct, Pieces, WordBatch, find_distinct
from jaxslu.errors import import_extra

WORD_PIECES = 16  # The encoder reads the start of a longer word.


class WordTokenizer:
    def __init__(self, description: str) -> None:
        """`description` is the text of a tokenizer.json."""
        library = import_extra("tokenizers", "pretrained")
        self._tokenizer = tokenizer = plain(library.Tokenizer.from_str(description))
        tokenizer.encode_special_tokens = True  # A user's "[SEP]" is text.
        self.opening, self.closing = tokenizer.encode("").ids
        unknown = tokenizer.token_to_id(getattr(tokenizer.model, "unk_token", None) or "<unk>")
        self.unknown = self.closing if unknown is None else unknown

    def pieces(self, words: Sequence[str]) -> list[list[int]]:
        encodings = self._tokenizer.encode_batch_fast(list(words), add_special_tokens=False)
        # The tokenizer drops some characters, and a word of those alone still needs a state.
        return [encoding.ids[:WORD_PIECES] or [self.unknown] for encoding in encodings]


@dataclasses.dataclass(frozen=True)
class PieceSpeller(Speller):
    ids: Int[np.ndarray, " pieces"]  # Every word's pieces, end to end, as rows of the table.
    offsets: Int[np.ndarray, " words+1"]
    ends: tuple[int, int]  # The pieces that open and close a sequence.
    table: Float[np.ndarray, "rows size"] | None
    extra, longest = 2, WORD_PIECES
    # Every position is multiplied, and all at once, so it needs more widths and fewer rows.
    widths, batch_positions = tuple(sorted({12, 24, *Speller.widths})), 512

    def __len__(self) -> int:
        return len(self.sizes)

    @functools.cached_property
    def sizes(self) -> Int[np.ndarray, " words"]:
        return np.diff(self.offsets).astype(np.int32)

    def batch(
        self, numbers: Numbers, lengths: Lengths, room: Room = None, noise: Noise = None
    ) -> WordBatch:
        width = numbers.shape[-1]
        sizes = self.sizes[numbers] * filled(lengths, width)
        counts, flat = sizes.sum(axis=-1), sizes.ravel()
        shifts = np.repeat(self.offsets[numbers].ravel() - offsets_of(flat)[:-1], flat)
        inner = self.ids[shifts + np.arange(len(shifts))]

        ids = np.full(numbers.shape, self.ends[0], np.int32)
        ids[..., 1:][filled(counts, width - 1)] = inner
        np.put_along_axis(ids, counts[..., None] + 1, self.ends[1], axis=-1)
        pieces = Pieces(
            lengths=((counts + 2) * (lengths > 0)).astype(np.int32),
            firsts=((sizes.cumsum(axis=-1) - sizes + 1) * (sizes > 0)).astype(np.int32),
        )
        distinct, _, index = find_distinct(ids, pieces.lengths, room)
        distinct = np.maximum(distinct, 0).astype(np.int32)
        return WordBatch(index, lengths, Distinct.of(distinct, self.table), pieces)


def plain(tokenizer: Any) -> Any:
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer
