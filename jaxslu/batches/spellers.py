"""From rows of word numbers to what an encoder reads."""

import abc
import math

import numpy as np
from jaxtyping import Int, UInt32

from jaxslu.batches.ragged import offsets_of
from jaxslu.batches.words import MAX_WORDS, WordBatch

Numbers = Int[np.ndarray, "*steps batch width"]
Lengths = Int[np.ndarray, "*steps batch"]
# How many different words a batch of this width usually has at most. Less room saves work; a batch
# that needs more gets a multiple of it.
Room = int | None
Noise = UInt32[np.ndarray, "*steps"] | None  # Seeds each step's word dropout.


class Speller(abc.ABC):
    """Made for a list of different words; a word's number is its place in that list.

    The defaults are for an encoder that has one position for each word.
    """

    extra = 0  # The positions that a sequence takes beside those of its words.
    longest = 1  # The most that a word takes.
    # Of batches in prediction: their widths, and the most positions that one has.
    widths: tuple[int, ...] = (8, 16, 32, 48, 64, 96, 128, 192, 256, 384, 512, MAX_WORDS)
    batch_positions = 2048

    @abc.abstractmethod
    def __len__(self) -> int:
        """How many words it was made for."""

    @property
    def sizes(self) -> Int[np.ndarray, " words"]:
        """How many positions each word takes."""
        return np.ones(len(self), np.int32)

    @abc.abstractmethod
    def batch(
        self, numbers: Numbers, lengths: Lengths, room: Room = None, noise: Noise = None
    ) -> WordBatch:
        """Each row's positions must fit the width."""


def positions_of(
    speller: Speller, numbers: Int[np.ndarray, " total"], offsets: Int[np.ndarray, " rows+1"]
) -> Int[np.ndarray, " rows"]:
    """The width that each sequence needs, for sequences stored end to end. 0 if it is empty."""
    lengths = np.diff(offsets)
    if speller.longest == 1 and not speller.extra:
        return lengths
    return np.diff(offsets_of(speller.sizes[numbers])[offsets]) + speller.extra * (lengths > 0)


def usual_room(speller: Speller, numbers: Numbers, lengths: Lengths) -> int:
    """Room for the different words of nearly every batch that is like these."""
    index = speller.batch(numbers, lengths).index
    counts = index.max(axis=(1, 2)) + 1
    # A small bucket gives the same batch each time, but its hypotheses change with the epoch.
    spread = max(counts.std(), counts.max() ** 0.5 / 2)
    return min(8 * math.ceil(max(counts.mean() + 5 * spread, counts.max()) / 8), index[0].size)
