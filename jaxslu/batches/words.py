"""What an encoder reads. Zeros are valid padding in every array."""

from collections.abc import Sized
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Int

from jaxslu.errors import DataError

MAX_WORDS = 1024  # In one utterance; a spoken request has about ten.


class Distinct(NamedTuple):
    """A batch's different words. Work that needs no context is done once for each."""

    chars: Any  # Int[distinct, characters]
    ids: Any  # Int[distinct]: rows of the word table, 0 for an unknown word.
    vectors: Any  # Float[distinct, size]: those rows. None while they are being learned.


class WordBatch(NamedTuple):
    index: Any  # Int[batch, time]: positions in `distinct`.
    lengths: Any  # Int[batch]
    distinct: Distinct


class Batch(NamedTuple):
    """One training step's input."""

    words: WordBatch
    targets: Any  # The task's own arrays, each with a leading batch axis.


def find_distinct(
    words: Int[np.ndarray, "batch time"], lengths: Int[np.ndarray, " batch"]
) -> tuple[Int[np.ndarray, " distinct"], Int[np.ndarray, "batch time"]]:
    """The different word numbers in the batch, sorted, and each word's position among them."""
    filled = np.arange(words.shape[1]) < lengths[:, None]
    index = np.zeros(words.shape, np.int32)
    distinct, index[filled] = np.unique(words[filled], return_inverse=True)
    return distinct, index


def pad_to(array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """`array` with zeros after it, up to `shape` on its leading axes."""
    padded = np.zeros(shape + array.shape[len(shape) :], array.dtype)
    padded[tuple(slice(size) for size in array.shape)] = array
    return padded


def require_short(words: Sized, source: str) -> None:
    if len(words) > MAX_WORDS:
        raise DataError(
            f"{source}: {len(words):,} words, but an utterance may have at most {MAX_WORDS:,}; "
            "split it into sentences"
        )
