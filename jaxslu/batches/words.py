"""What an encoder reads. Zeros are valid padding in every array."""

from collections.abc import Callable, Sequence, Sized
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Int

from jaxslu.errors import DataError

MAX_WORDS = 1024  # In one utterance; a spoken request has about ten.


class Distinct(NamedTuple):
    """A batch's different words. Work that needs no context is done once for each."""

    chars: Any  # Int[distinct, characters]. None for pieces.
    ids: Any  # Int[distinct]: rows of the word table, 0 for an unknown word.
    vectors: Any  # Float[distinct, size]: those rows. None while they are being learned.


class Pieces(NamedTuple):
    """For an encoder that cuts words into pieces. `index` and `distinct` are then of pieces."""

    lengths: Any  # Int[batch]
    firsts: Any  # Int[batch, time]: where each word's first piece is.


class WordBatch(NamedTuple):
    index: Any  # Int[batch, time]: positions in `distinct`.
    lengths: Any  # Int[batch], in words.
    distinct: Distinct
    pieces: Pieces | None = None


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


def require_fit(
    needed: Int[np.ndarray, " rows"], most: int, words_of: Callable[[int], Sequence[str]]
) -> None:
    """Refuses the longest row if it needs more positions than the encoder has."""
    if len(needed) and needed.max() > most:
        start = " ".join(words_of(int(needed.argmax()))[:8])
        raise DataError(
            f"the text that starts {start!r} takes {needed.max():,} positions, but the encoder "
            f"has {most:,}; split it into sentences"
        )
