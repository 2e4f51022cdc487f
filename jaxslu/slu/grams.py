"""A sentence as TF-IDF weights of its letter and word n-grams, which are known by hashes alone."""

import functools
import itertools
import zlib
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float, Int

from jaxslu.batches.ragged import offsets_of

LETTERS = 2, 3, 4  # The lengths of the runs of letters.


def grams_of(words: Sequence[str]) -> set[int]:
    """Runs of letters get even numbers; words and pairs of them get odd ones."""
    words = [word.lower() for word in words]
    pairs = map(" ".join, itertools.pairwise(["<", *words, ">"]))
    return {_hash(gram) | 1 for gram in (*words, *pairs)}.union(*map(_letters, words))


@functools.lru_cache(maxsize=1 << 15)
def _letters(word: str) -> tuple[int, ...]:
    word = f" {word} "
    return tuple(_hash(word[at : at + n]) for n in LETTERS for at in range(len(word) - n + 1))


def _hash(gram: str) -> int:
    return zlib.crc32(gram.encode(errors="replace")) & 0x7FFFFFFE


class Bags(NamedTuple):
    """Sentences' n-grams, end to end."""

    keys: Int[np.ndarray, " grams"]
    sizes: Int[np.ndarray, " sentences"]

    @classmethod
    def of(cls, sentences: Iterable[Sequence[str]]) -> "Bags":
        bags = [np.fromiter(grams_of(words), np.int32) for words in sentences]
        return cls(np.concatenate([np.zeros(0, np.int32), *bags]), np.fromiter(map(len, bags), int))


class Grams(NamedTuple):
    """The n-grams that a model knows. The arrays may be NumPy's or JAX's."""

    keys: Any  # Int[grams], sorted.
    rarities: Any  # Float[grams + 1]: the last is that of any unknown n-gram.

    @classmethod
    def learn(cls, bags: Bags, weights: Float[np.ndarray, " sentences"], most: int) -> "Grams":
        """At most so many of the commonest."""
        keys, places = np.unique(bags.keys, return_inverse=True)
        counts = np.bincount(places, np.repeat(weights, bags.sizes))
        kept = np.sort(np.argsort(-counts, kind="stable")[:most])
        rarities = np.log((1 + weights.sum()) / (1 + np.append(counts[kept], 0))) + 1
        return cls(keys[kept], rarities.astype(np.float32))

    def find(self, keys: Any) -> Any:
        """Each key's place, which for an unknown one is past the last."""
        xp, count = keys.__array_namespace__(), len(self.keys)
        places = xp.minimum(xp.searchsorted(self.keys, keys), count - 1)
        return xp.where(self.keys[places] == keys, places, count)

    def matrix(self, bags: Bags) -> Any:
        """Sparse [sentences, grams]. Letters and words each have half of a row's squared length.

        Unknown n-grams take their share of it, so an unfamiliar sentence has a short row.
        """
        from scipy import sparse  # A model without n-grams starts sooner without it.

        places, count = self.find(bags.keys), len(bags.sizes)
        values = self.rarities[places]
        halves = np.repeat(2 * np.arange(count), bags.sizes) + (bags.keys & 1)
        values /= np.sqrt(2 * np.bincount(halves, values**2) + 1e-12)[halves]
        is_known = places < len(self.keys)
        starts = offsets_of(is_known)[offsets_of(bags.sizes)]
        return sparse.csr_array(
            (values[is_known], places[is_known], starts), (count, len(self.keys))
        )
