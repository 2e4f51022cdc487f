"""The BiLSTM's first matmul needs no context, so each word's result is kept between calls."""

import dataclasses
from collections.abc import Callable, Sequence

import jax
import numpy as np
from jaxtyping import Float

from jaxslu.batches.spellers import Lengths, Noise, Numbers, Room, Speller
from jaxslu.batches.words import Distinct, WordBatch, find_distinct, pad_to
from jaxslu.encoders.bilstm.speller import WordSpeller

BLOCK = 16  # Words projected at a time. With one shape, a word's result is always the same.
MOST_BYTES = 2**26  # Some 7,000 words at the paper's size.
_ALIGNMENT = 64  # XLA reads an array in place if it starts at a multiple of this.

Spell = Callable[[Sequence[str]], WordSpeller]


class Projections:
    """Threads share it without a lock: at worst, two of them project the same word."""

    def __init__(
        self, spell: Spell, table: np.ndarray, project: Callable[[Distinct], jax.Array]
    ) -> None:
        self._spell, self._table, self._project = spell, table, project
        self._kept: dict[str, np.ndarray] = {}

    def speller(self, words: Sequence[str]) -> "ProjectedSpeller":
        return ProjectedSpeller(words, self)

    def rows(self, words: Sequence[str]) -> list[Float[np.ndarray, " gates"]]:
        kept = self._kept
        missing = [word for word in words if word not in kept]
        for start in range(0, len(missing), BLOCK):
            block = missing[start : start + BLOCK]
            spelled = self._spell(block)
            chars, ids = pad_to(spelled.chars, (BLOCK,)), pad_to(spelled.ids, (BLOCK,))
            rows = np.asarray(self._project(Distinct.of(ids, self._table, chars)))
            kept.update(zip(block, map(np.copy, rows), strict=False))
            if len(kept) * rows[0].nbytes > MOST_BYTES:
                self._kept = {}  # Frequent words are soon back. Calls under way keep the old one.
        return [kept[word] for word in words]


@dataclasses.dataclass(frozen=True)
class ProjectedSpeller(Speller):
    """For a `ServingNetwork`: a batch's `vectors` are its words' projections."""

    words: Sequence[str]
    projections: Projections

    def __len__(self) -> int:
        return len(self.words)

    def batch(
        self, numbers: Numbers, lengths: Lengths, room: Room = None, noise: Noise = None
    ) -> WordBatch:
        distinct, count, index = find_distinct(numbers, lengths)
        rows = self.projections.rows([self.words[number] for number in distinct[:count].tolist()])
        # Most of this is never written or read, and so costs nothing.
        vectors = _aligned_empty(index.size * len(rows[0])).reshape(index.size, -1)
        np.stack(rows, out=vectors[: len(rows)])
        return WordBatch(index, lengths, Distinct(None, None, vectors))


def _aligned_empty(size: int) -> Float[np.ndarray, " size"]:
    memory = np.empty(size + _ALIGNMENT, np.float32)
    return memory[-memory.ctypes.data % _ALIGNMENT // memory.itemsize :][:size]
