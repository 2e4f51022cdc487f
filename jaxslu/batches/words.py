"""What an encoder reads. Zeros are valid padding in every array."""

import math
from collections.abc import Callable, Sequence, Sized
from typing import Any, NamedTuple, Self

import numpy as np
from jaxtyping import Int

from jaxslu.batches.ragged import filled
from jaxslu.errors import DataError

MAX_WORDS = 1024  # In one utterance; a spoken request has about ten.


class Distinct(NamedTuple):
    """A batch's different words. Work that needs no context is done once for each."""

    chars: Any  # Int[distinct, characters]. None for pieces.
    ids: Any  # Int[distinct]: rows of the word table, 0 for an unknown word.
    vectors: Any  # Float[distinct, size]: those rows. None in training: the device has the table.

    @classmethod
    def of(cls, ids: Any, table: Any, chars: Any = None) -> Self:
        return cls(chars, ids, None if table is None else table[ids])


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
    """One training step's input. On the host, each array has a leading axis of steps."""

    words: WordBatch
    targets: Any  # The task's own arrays, each with a leading batch axis.


class Found(NamedTuple):
    numbers: Int[np.ndarray, "*steps room"]  # Each batch's different numbers, then -1.
    counts: Int[np.ndarray, "*steps"]
    places: Int[np.ndarray, "*steps batch time"]  # Each word's position among them.


def find_distinct(
    words: Int[np.ndarray, "*steps batch time"],
    lengths: Int[np.ndarray, "*steps batch"],
    room: int | None = None,
) -> Found:
    """Batches that need more than `room` get a multiple of it. Unset, it is a batch's size."""
    *steps, rows, width = words.shape
    # Without a sort: each batch ticks its words off in one list, whose first entry is the padding.
    keys = ((words + 1) * filled(lengths, width)).reshape(-1, rows * width).astype(np.intp)
    is_used, places = np.zeros(keys.max() + 1, bool), np.zeros(keys.max() + 1, np.int32)
    counting, index, found = np.arange(rows * width, dtype=np.int32), np.empty(keys.shape, "i"), []
    for own, out in zip(keys, index, strict=True):
        is_used[own] = True
        is_used[0] = False
        found.append(used := is_used.nonzero()[0])
        is_used[used], places[used] = False, counting[: len(used)]
        places.take(own, out=out, mode="clip")
    counts = np.fromiter(map(len, found), int)
    room = room or rows * width
    room = min(room * max(math.ceil(counts.max() / room), 1), rows * width)
    numbers = np.full((len(counts), room), -1)
    numbers[filled(counts, room)] = np.concatenate(found) - 1
    return Found(numbers.reshape(*steps, room), counts.reshape(steps), index.reshape(words.shape))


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
