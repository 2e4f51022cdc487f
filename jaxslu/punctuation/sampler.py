"""Cuts the corpus into each epoch's windows."""

import math

import numpy as np
from jaxtyping import Int, UInt32

from jaxslu.batches.buckets import Shape
from jaxslu.batches.plan import NOTHING, SAMPLED_BATCHES, Dealt, Plan
from jaxslu.batches.ragged import offsets_of, pad_rows
from jaxslu.batches.spellers import Speller, usual_room
from jaxslu.batches.words import Batch
from jaxslu.config import Config
from jaxslu.punctuation.corpus import Corpus

Starts = Int[np.ndarray, "steps rows"]  # Each window's first word.


class Sampler:
    """Windows fill the encoder's positions whatever the sentences, so there is one shape.

    An epoch tiles the text from a fresh offset, and takes some of its windows as they were heard.
    """

    def __init__(
        self, corpus: Corpus, speller: Speller, config: Config, heard_share: float
    ) -> None:
        self.corpus, self.speller, self.heard_share = corpus, speller, heard_share
        self.width, self.batch_size = config.punctuation.window, config.train.batch_size
        self.positions = offsets_of(speller.sizes[corpus.numbers])  # At which each word starts.
        self.fill = self.width - speller.extra
        self.tiles = math.ceil(self.positions[corpus.said] / self.fill)
        self.window_words = self.fill * corpus.said / self.positions[corpus.said]  # On average.
        wanted = (config.punctuation.epoch_words or math.inf) / self.window_words
        steps = math.ceil(min(self.tiles, wanted) / self.batch_size)
        self.plan = Plan((Shape(self.batch_size, self.width),), (steps,))
        # Without the seed, so that runs share their program.
        (starts,) = self.deal(np.random.default_rng(0))
        self.room = usual_room(speller, *self._rows(corpus.numbers, starts[:SAMPLED_BATCHES]))

    def deal(self, rng: np.random.Generator) -> Dealt:
        said, total = self.corpus.said, len(self.corpus.numbers)
        tiles = np.resize(rng.permutation(self.tiles), (self.plan.steps, self.batch_size))
        places = (tiles * self.fill + rng.integers(self.fill)) % self.positions[said]
        starts = np.searchsorted(self.positions, places, side="right") - 1
        is_heard = rng.random(tiles.shape) < self.heard_share
        return [np.where(is_heard, said + starts * (total - said) // said, starts)]

    def batches(self, shape: int, rows: Starts, noise: UInt32[np.ndarray, " steps"]) -> Batch:
        words = self.speller.batch(*self._rows(self.corpus.numbers, rows), self.room, noise)
        return Batch(words, self._rows(self.corpus.labels, rows)[0])

    def _rows(self, values: np.ndarray, starts: Starts) -> tuple[np.ndarray, np.ndarray]:
        said, total = self.corpus.said, len(self.corpus.numbers)
        starts = np.where(starts == NOTHING, total, starts)
        ends = np.searchsorted(self.positions, self.positions[starts] + self.fill, side="right") - 1
        lengths = (np.minimum(ends, np.where(starts < said, said, total)) - starts).astype(np.int32)
        return pad_rows(values, starts, lengths, self.width), lengths
