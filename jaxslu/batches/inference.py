"""Batches for prediction: few shapes, whatever the texts."""

import bisect
import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from jaxslu.batches.ragged import offsets_of, pad_rows
from jaxslu.batches.words import MAX_WORDS, Distinct, WordBatch, pad_to
from jaxslu.data.vectors import Lexicon
from jaxslu.data.vocabulary import Numbering, Vocabulary, spell

WIDTHS = (8, 12, 16, 24, 32, 64, 128, 256, 512, MAX_WORDS)
BATCH_WORDS = 512  # Larger batches are hardly faster, and a bucket's last one is mostly padding.


def word_batches(
    sentences: Sequence[Sequence[str]], lexicon: Lexicon, alphabet: Vocabulary, devices: int = 1
) -> Iterator[tuple[list[int], WordBatch]]:
    """Each sentence with words once, as (their positions, batch); one shape for each width."""
    buckets: dict[int, list[int]] = {}
    for at, sentence in enumerate(sentences):
        if sentence:
            buckets.setdefault(WIDTHS[bisect.bisect_left(WIDTHS, len(sentence))], []).append(at)
    for width, positions in buckets.items():
        # Someone who asks about a few sentences should not wait for a batch of padding.
        rows = devices * (1 if len(sentences) < 16 else max(BATCH_WORDS // width, 1))
        room = max(rows * width // 2, width)
        for chosen in _fill(sentences, positions, rows, room):
            numbers = Numbering()
            words = itertools.chain.from_iterable(sentences[at] for at in chosen)
            flat = np.fromiter(map(numbers.__getitem__, words), np.int32)
            lengths = pad_to(np.array([len(sentences[at]) for at in chosen], np.int32), (rows,))
            index = pad_rows(flat, offsets_of(lengths)[:-1], lengths, width)
            ids = pad_to(lexicon.words.ids(numbers), (room,))
            chars = pad_to(spell(list(numbers), alphabet), (room,))
            yield chosen, WordBatch(index, lengths, Distinct(chars, ids, lexicon.table[ids]))


def _fill(
    sentences: Sequence[Sequence[str]], positions: list[int], rows: int, room: int
) -> Iterator[list[int]]:
    """Closes a batch when it runs out of rows, or of room for distinct words."""
    chosen: list[int] = []
    seen: set[str] = set()
    for at in positions:
        seen.update(sentences[at])
        if len(chosen) == rows or len(seen) > room:
            yield chosen
            chosen, seen = [], set(sentences[at])
        chosen.append(at)
    yield chosen
