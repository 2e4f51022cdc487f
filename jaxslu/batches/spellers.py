"""From rows of word numbers to what an encoder reads: whole words, or their pieces."""

import dataclasses
import math
from typing import Protocol

import numpy as np
from jaxtyping import Float, Int, UInt32

from jaxslu.batches.noise import random_bits
from jaxslu.batches.ragged import filled, offsets_of
from jaxslu.batches.words import Distinct, Pieces, WordBatch, find_distinct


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
        numbers: Int[np.ndarray, "*steps batch width"],
        lengths: Int[np.ndarray, "*steps batch"],
        room: int | None = None,
        noise: UInt32[np.ndarray, "*steps"] | None = None,
    ) -> WordBatch:
        """Each row's positions must fit the width. `noise` turns on word dropout.

        `room` is how many different words a batch of this width usually has at most. Less room
        saves work; a batch that needs more gets a multiple of it.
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
    table: Float[np.ndarray, "rows size"] | None  # None in training.
    hide_chance: Float[np.ndarray, " words"] | None = None
    extra = 0

    @property
    def sizes(self) -> Int[np.ndarray, " words"]:
        return np.ones(len(self.ids), np.int32)

    def batch(
        self,
        numbers: Int[np.ndarray, "*steps batch width"],
        lengths: Int[np.ndarray, "*steps batch"],
        room: int | None = None,
        noise: UInt32[np.ndarray, "*steps"] | None = None,
    ) -> WordBatch:
        distinct, _, index = find_distinct(numbers, lengths, room)
        is_shown = distinct >= 0
        if noise is not None and self.hide_chance is not None:
            bits = random_bits(noise[..., None], distinct.astype(np.uint32))
            is_shown &= bits >= self.hide_chance[distinct] * 2**32
        # Nothing reads the spare room's characters.
        chars, ids = self.chars.take(distinct, axis=0), self.ids[distinct] * is_shown
        return WordBatch(index, lengths, _looked_up(chars, ids, self.table))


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
        numbers: Int[np.ndarray, "*steps batch width"],
        lengths: Int[np.ndarray, "*steps batch"],
        room: int | None = None,
        noise: UInt32[np.ndarray, "*steps"] | None = None,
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
        return WordBatch(index, lengths, _looked_up(None, distinct, self.table), pieces)


def usual_room(
    speller: Speller,
    numbers: Int[np.ndarray, "steps batch width"],
    lengths: Int[np.ndarray, "steps batch"],
) -> int:
    """Room for the different words of nearly every batch that is like these."""
    index = speller.batch(numbers, lengths).index
    counts = index.max(axis=(1, 2)) + 1
    # A small bucket gives the same batch each time, but its hypotheses change with the epoch.
    spread = max(counts.std(), counts.max() ** 0.5 / 2)
    return min(8 * math.ceil(max(counts.mean() + 5 * spread, counts.max()) / 8), index[0].size)


def _looked_up(chars: np.ndarray | None, ids: np.ndarray, table: np.ndarray | None) -> Distinct:
    return Distinct(chars, ids, None if table is None else table[ids])
