"""Batches for prediction: few shapes, whatever the texts."""

import bisect
import itertools
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from jaxslu.batches.ragged import offsets_of, pad_rows
from jaxslu.batches.spellers import Speller, positions_of
from jaxslu.batches.words import MAX_WORDS, WordBatch, pad_to, require_fit
from jaxslu.data.vocabulary import Numbering

# Someone who asks about a few sentences should not wait for a batch of padding: up to so many
# sentences, batches have at most so many rows.
SMALL_CALLS = {3: 1, 128: 8}


def word_batches(
    sentences: Sequence[Sequence[str]],
    spell: Callable[[list[str]], Speller],
    most: int = MAX_WORDS,
    devices: int = 1,
    least: int = 0,
) -> Iterator[tuple[list[int], WordBatch]]:
    """Each sentence with words once, longest first, as (their places in `sentences`, batch).

    A call has one shape for each width. `most` is how many positions the encoder has. A `least`
    width trades padding for fewer shapes: widths double up to 64, and batches have all their rows.
    """
    numbers = Numbering()
    flat = np.fromiter(map(numbers.__getitem__, itertools.chain.from_iterable(sentences)), np.int32)
    lengths = np.fromiter(map(len, sentences), np.int32)
    speller, offsets = spell(list(numbers)), offsets_of(lengths)
    needed = positions_of(speller, flat, offsets)
    require_fit(needed, most, sentences.__getitem__)
    waiting = np.argsort(-needed, kind="stable")[: np.count_nonzero(needed)]
    while len(waiting):
        positions, count = int(needed[waiting[0]]), len(sentences)
        if least:
            doubled = min(1 << (positions - 1).bit_length(), 64)
            positions, count = max(positions, doubled, least), max(SMALL_CALLS) + 1
        rows, width = batch_shape(speller, min(positions, most), count, most, devices)
        chosen, waiting = waiting[:rows], waiting[rows:]
        starts, own = pad_to(offsets[chosen], (rows,)), pad_to(lengths[chosen], (rows,))
        yield chosen.tolist(), speller.batch(pad_rows(flat, starts, own, width), own)


def batch_shape(
    speller: Speller, positions: int, sentences: int, most: int, devices: int
) -> tuple[int, int]:
    """The rows and width for a longest row of `positions`, in a call with so many sentences."""
    widths, size = speller.widths, speller.batch_positions
    width = min(widths[bisect.bisect_left(widths, positions)], most)
    limits = (rows for count, rows in SMALL_CALLS.items() if sentences <= count)
    return devices * min([max(size // width, 1), *limits]), width
