"""From rows of word numbers to the words' table rows and characters."""

import dataclasses

import numpy as np
from jaxtyping import Float, Int

from jaxslu.batches.noise import random_bits
from jaxslu.batches.spellers import Lengths, Noise, Numbers, Room, Speller
from jaxslu.batches.words import Distinct, WordBatch, find_distinct


@dataclasses.dataclass(frozen=True)
class WordSpeller(Speller):
    ids: Int[np.ndarray, " words"]
    chars: Int[np.ndarray, "words characters"]
    table: Float[np.ndarray, "rows size"] | None  # None in training.
    hide_chance: Float[np.ndarray, " words"] | None = None

    def __len__(self) -> int:
        return len(self.ids)

    def batch(
        self, numbers: Numbers, lengths: Lengths, room: Room = None, noise: Noise = None
    ) -> WordBatch:
        distinct, _, index = find_distinct(numbers, lengths, room)
        is_shown = distinct >= 0
        if noise is not None and self.hide_chance is not None:
            bits = random_bits(noise[..., None], distinct.astype(np.uint32))
            is_shown &= bits >= self.hide_chance[distinct] * 2**32
        # Nothing reads the spare room's characters.
        chars, ids = self.chars.take(distinct, axis=0), self.ids[distinct] * is_shown
        return WordBatch(index, lengths, Distinct.of(ids, self.table, chars))
