"""Cuts the corpus into each epoch's windows."""

import math
from collections.abc import Callable

import numpy as np
from jaxtyping import Int
from ml_collections import ConfigDict

from jaxslu.batches.buckets import SAMPLED_BATCHES, choose_room
from jaxslu.batches.ragged import offsets_of, pad_rows
from jaxslu.batches.spellers import Speller
from jaxslu.batches.words import Batch
from jaxslu.punctuation.corpus import Corpus

Rows = Int[np.ndarray, " windows"]


class Sampler:
    """Windows fill the encoder's positions whatever the sentences, so there is one shape.

    An epoch tiles the text from a fresh offset, and takes some of its windows as they were heard.
    """

    def __init__(self, corpus: Corpus, speller: Speller, config: ConfigDict) -> None:
        self.corpus, self.speller, self.seed = corpus, speller, config.seed
        self.width, self.batch_size = config.punctuation.window, config.train.batch_size
        self.heard_share = config.punctuation.heard_share * (len(corpus.numbers) > corpus.said)
        self.positions = offsets_of(speller.sizes[corpus.numbers])  # At which each word starts.
        self.fill = self.width - speller.extra
        self.tiles = math.ceil(self.positions[corpus.said] / self.fill)
        self.window_words = self.fill * corpus.said / self.positions[corpus.said]  # On average.
        wanted = (config.punctuation.epoch_words or math.inf) / self.window_words
        self.steps_per_epoch = math.ceil(min(self.tiles, wanted) / self.batch_size)
        self.room = self._usual_room()

    def epoch(self, number: int) -> Callable[[int], Batch]:
        starts, lengths = self._windows(np.random.default_rng([self.seed, number]))

        def batch(step: int) -> Batch:
            numbers, labels = (
                pad_rows(values, starts[step], lengths[step], self.width)
                for values in (self.corpus.numbers, self.corpus.labels)
            )
            dice = np.random.default_rng([self.seed, number, step + 1])
            return Batch(self.speller.batch(numbers, lengths[step], self.room, dice), labels)

        return batch

    def _windows(self, rng: np.random.Generator) -> tuple[Rows, Rows]:
        """The first word and the length of each window, by step."""
        said, total = self.corpus.said, len(self.corpus.numbers)
        tiles = np.resize(rng.permutation(self.tiles), (self.steps_per_epoch, self.batch_size))
        places = (tiles * self.fill + rng.integers(self.fill)) % self.positions[said]
        starts = np.searchsorted(self.positions, places, side="right") - 1
        is_heard = rng.random(tiles.shape) < self.heard_share
        starts = np.where(is_heard, said + starts * (total - said) // said, starts)
        ends = np.searchsorted(self.positions, self.positions[starts] + self.fill, side="right") - 1
        return starts, (np.minimum(ends, np.where(is_heard, total, said)) - starts).astype(np.int32)

    def _usual_room(self) -> int:
        """Without the seed, so that runs share their compiled step."""
        starts, lengths = (
            rows[:SAMPLED_BATCHES] for rows in self._windows(np.random.default_rng(0))
        )
        counts = [
            len(np.unique(pad_rows(self.corpus.numbers, *own, self.width)))
            for own in zip(starts, lengths, strict=True)
        ]
        return choose_room(counts, self.batch_size * self.width)
