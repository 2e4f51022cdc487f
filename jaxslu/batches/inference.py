"""Batches for prediction: few shapes, whatever the texts."""

import itertools
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from jaxslu.batches.ragged import offsets_of, pad_rows
from jaxslu.batches.spellers import Speller, positions_of
from jaxslu.batches.words import MAX_WORDS, WordBatch, pad_to, require_fit
from jaxslu.data.vocabulary import Numbering

WIDTHS = np.array([8, 12, 16, 24, 32, 64, 128, 256, 512, MAX_WORDS])
BATCH_WORDS = 512  # Larger batches are hardly faster, and a bucket's last one is mostly padding.


def word_batches(
    sentences: Sequence[Sequence[str]],
    spell: Callable[[list[str]], Speller],
    most: int = MAX_WORDS,
    devices: int = 1,
) -> Iterator[tuple[list[int], WordBatch]]:
    """Each sentence with words once, as (their places in `sentences`, batch).

    There is one shape for each width. `most` is how many positions the encoder has.
    """
    numbers = Numbering()
    flat = np.fromiter(map(numbers.__getitem__, itertools.chain.from_iterable(sentences)), np.int32)
    lengths = np.fromiter(map(len, sentences), np.int32)
    speller, offsets = spell(list(numbers)), offsets_of(lengths)
    needed = positions_of(speller, flat, offsets)
    require_fit(needed, most, sentences.__getitem__)
    widths = np.minimum(WIDTHS[np.searchsorted(WIDTHS, needed)], most) * (needed > 0)
    for width in sorted({*widths.tolist()} - {0}):
        # Someone who asks about a few sentences should not wait for a batch of padding.
        rows = devices * (1 if len(sentences) < 16 else max(BATCH_WORDS // width, 1))
        room = max(rows * width // (1 if speller.extra else 2), width)
        for chosen in _fill(sentences, np.flatnonzero(widths == width).tolist(), rows, room):
            starts, own = pad_to(offsets[chosen], (rows,)), pad_to(lengths[chosen], (rows,))
            yield chosen, speller.batch(pad_rows(flat, starts, own, width), own, room)


def _fill(
    sentences: Sequence[Sequence[str]], places: list[int], rows: int, room: int
) -> Iterator[list[int]]:
    """Closes a batch when it runs out of rows, or of room for distinct words."""
    chosen: list[int] = []
    seen: set[str] = set()
    for at in places:
        seen.update(sentences[at])
        if len(chosen) == rows or len(seen) > room:
            yield chosen
            chosen, seen = [], set(sentences[at])
        chosen.append(at)
    yield chosen
