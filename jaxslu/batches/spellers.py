"""From rows of word numbers to what an encoder reads: whole words, or their pieces."""

import dataclasses
import math
from typing import Protocol

import numpy as np
from jaxtyping import Float, Int

from jaxslu.batches.ragged import offsets_of, pad_rows
from jaxslu.batches.words import Distinct, Pieces, WordBatch, find_distinct, pad_to


class Speller(Protocol):
    """Made for a list of different words; a word's number is its place in that list."""

    @property
    def sizes(self) -> Int[np.ndarray, " words"]:
        """How many of the encoder's positions each word takes."""

    @property
    def extra(self) -> int:
        """The positions that a sequence takes beside those of its words."""

    def batch(
        self,
        numbers: Int[np.ndarray, "batch width"],
        lengths: Int[np.ndarray, " batch"],
        room: int | None = None,
        rng: np.random.Generator | None = None,
    ) -> WordBatch:
        """Each row's positions must fit the width. `rng` turns on word dropout.

        `room` is how many different words a batch of this width usually has at most. Less room
        saves the BiLSTM work; a batch that needs more gets a multiple of it.
        """


def positions_of(
    speller: Speller, numbers: Int[np.ndarray, " total"], offsets: Int[np.ndarray, " rows+1"]
) -> Int[np.ndarray, " rows"]:
    """The width that each sequence needs, for sequences stored end to end. 0 if it is empty."""
    lengths = np.diff(offsets)
    if not speller.extra:
        return lengths
    return np.diff(offsets_of(speller.sizes[numbers])[offsets]) + speller.extra * (lengths > 0)


@dataclasses.dataclass(frozen=True)
class WordSpeller:
    ids: Int[np.ndarray, " words"]
    chars: Int[np.ndarray, "words characters"]
    table: Float[np.ndarray, "rows size"] | None  # None while it is being learned.
    hide_chance: Float[np.ndarray, " words"] | None = None
    extra = 0

    @property
    def sizes(self) -> Int[np.ndarray, " words"]:
        return np.ones(len(self.ids), np.int32)

    def batch(
        self,
        numbers: Int[np.ndarray, "batch width"],
        lengths: Int[np.ndarray, " batch"],
        room: int | None = None,
        rng: np.random.Generator | None = None,
    ) -> WordBatch:
        distinct, index = find_distinct(numbers, lengths)
        room = room or index.size
        shape = (min(room * max(math.ceil(len(distinct) / room), 1), index.size),)
        ids = self.ids[distinct]
        if rng is not None and self.hide_chance is not None:
            ids = ids * (rng.random(len(distinct)) >= self.hide_chance[distinct])
        chars = pad_to(self.chars[distinct], shape)
        return WordBatch(index, lengths, _looked_up(chars, pad_to(ids, shape), self.table))


@dataclasses.dataclass(frozen=True)
class PieceSpeller:
    ids: Int[np.ndarray, " pieces"]  # Every word's pieces, end to end, as rows of the table.
    offsets: Int[np.ndarray, " words+1"]
    ends: tuple[int, int]  # The pieces that open and close a sequence.
    table: Float[np.ndarray, "rows size"] | None
    sizes: Int[np.ndarray, " words"]
    extra = 2

    def batch(
        self,
        numbers: Int[np.ndarray, "batch width"],
        lengths: Int[np.ndarray, " batch"],
        room: int | None = None,
        rng: np.random.Generator | None = None,
    ) -> WordBatch:
        rows, width = numbers.shape
        sizes = self.sizes[numbers] * (np.arange(width) < lengths[:, None])
        counts, flat = sizes.sum(axis=1), sizes.ravel()
        shifts = np.repeat(self.offsets[numbers].ravel() - offsets_of(flat)[:-1], flat)
        inner = self.ids[shifts + np.arange(len(shifts))]

        ids = np.zeros((rows, width), np.int32)
        ids[:, 1:] = pad_rows(inner, offsets_of(counts)[:-1], counts, width - 1)
        ids[:, 0], ids[np.arange(rows), counts + 1] = self.ends
        pieces = Pieces(
            lengths=((counts + 2) * (lengths > 0)).astype(np.int32),
            firsts=((sizes.cumsum(axis=1) - sizes + 1) * (sizes > 0)).astype(np.int32),
        )
        distinct, index = find_distinct(ids, pieces.lengths)
        return WordBatch(
            index, lengths, _looked_up(None, pad_to(distinct, (index.size,)), self.table), pieces
        )


def _looked_up(chars: np.ndarray | None, ids: np.ndarray, table: np.ndarray | None) -> Distinct:
    return Distinct(chars, ids, None if table is None else table[ids])
