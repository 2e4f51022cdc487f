"""Cuts a long document into overlapping parts: of tokens to encode, and of mentions to pair."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Int

from jaxslu.batches.ragged import offsets_of

BLOCK_MENTIONS = 64


class Window(NamedTuple):
    read: slice  # The tokens that the encoder sees,
    kept: slice  # and those whose results count, from the window's own start.


def windows(sizes: Int[np.ndarray, " tokens"], room: int) -> Iterator[Window]:
    """Each token is kept once, with an eighth of `room` as context where the text has that.

    `sizes` are the positions that the tokens take, and `room` the most that a window has.
    """
    edges, margin, done = offsets_of(sizes), room // 8, 0
    while done < len(sizes):
        start = int(np.searchsorted(edges, edges[done] - margin))
        stop = max(int(np.searchsorted(edges, edges[start] + room, "right")) - 1, done + 1)
        safe = stop if stop == len(sizes) else np.searchsorted(edges, edges[stop] - margin)
        until = max(int(safe), done + 1)
        yield Window(slice(start, stop), slice(done - start, until - start))
        done = until


def blocks(starts: Sequence[int], ends: Sequence[int], reach: int) -> Iterator[range]:
    """Runs of at most `BLOCK_MENTIONS` mentions within `reach` tokens, or single mentions.

    Two mentions that are within half of both limits share a block, and the blocks' sizes add up
    to no more than about twice the number of mentions.
    """
    stop = 0
    while stop < len(starts):
        near = bisect_left(starts, ends[stop] - reach // 2)
        first = min(max(near, stop - BLOCK_MENTIONS // 2), stop)
        fits = min(bisect_right(ends, starts[first] + reach), first + BLOCK_MENTIONS)
        stop = max(fits, stop + 1)
        yield range(first, stop)
