"""A trigram language model with interpolated, modified Kneser-Ney smoothing."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

ORDER = 3
MOST_TOKENS = 1 << 21  # Three token numbers must fit one int64.


class Level(NamedTuple):
    """The n-grams of one length. A key is its tokens as digits; both lists of keys are sorted."""

    keys: Int[np.ndarray, " grams"]
    shares: Float[np.ndarray, " grams"]  # Of its context's probability, after the discount.
    contexts: Int[np.ndarray, " contexts"]
    backoffs: Float[np.ndarray, " contexts"]  # What the discounts leave for the level below.


class LanguageModel(NamedTuple):
    size: int  # Tokens are numbered below this.
    levels: list[Level]  # Unigrams first.

    def log_probabilities(
        self,
        first: Int[np.ndarray, "*n"],
        second: Int[np.ndarray, "*n"],
        token: Int[np.ndarray, "*n"],
    ) -> Float[np.ndarray, "*n"]:
        """log P(token | first, second)."""
        # Sorted keys are also found several times faster.
        trigrams, places = np.unique(_keys(first, second, token, self.size), return_inverse=True)
        probabilities = np.full(len(trigrams), 1 / self.size)
        for length, level in enumerate(self.levels, 1):
            keys = trigrams % self.size**length
            probabilities *= _look_up(level.contexts, level.backoffs, keys // self.size, 1)
            probabilities += _look_up(level.keys, level.shares, keys, 0)
        return np.log(probabilities)[places].reshape(token.shape)


def estimate(tokens: Int[np.ndarray, " tokens"], size: int) -> LanguageModel:
    trigrams = _keys(tokens[:-2], tokens[1:-1], tokens[2:], size)
    levels, keys = [], trigrams
    for length in range(ORDER, 0, -1):
        # Below the top, an n-gram counts once for each different token seen before it.
        keys, counts = np.unique(keys % size**length, return_counts=True)
        levels.append(_level(keys, counts, size))
    return LanguageModel(size, levels[::-1])


def _keys(first: np.ndarray, second: np.ndarray, third: np.ndarray, size: int) -> np.ndarray:
    return (first.astype(np.int64) * size + second) * size + third


def _level(keys: np.ndarray, counts: np.ndarray, size: int) -> Level:
    contexts, owners = np.unique(keys // size, return_inverse=True)
    totals, taken = np.bincount(owners, counts), _discounts(counts)[np.minimum(counts, 3) - 1]
    shares, backoffs = (counts - taken) / totals[owners], np.bincount(owners, taken) / totals
    return Level(keys, shares.astype(np.float32), contexts, backoffs.astype(np.float32))


def _discounts(counts: np.ndarray) -> Float[np.ndarray, " 3"]:
    """Chen and Goodman's, for counts of 1, 2 and more; bounded, as a small text misleads them."""
    seen = np.maximum(np.bincount(np.minimum(counts, 5), minlength=5)[1:5], 1)
    times = np.arange(1, 4)
    ideal = times - (times + 1) * seen[0] / (seen[0] + 2 * seen[1]) * seen[1:] / seen[:-1]
    return np.clip(ideal, 0.1, times)


def _look_up(
    keys: np.ndarray, values: np.ndarray, wanted: np.ndarray, missing: float
) -> np.ndarray:
    places = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return np.where(keys[places] == wanted, values[places], missing)
