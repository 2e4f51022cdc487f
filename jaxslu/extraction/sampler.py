"""Turns passages into each epoch's batches."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
from jaxtyping import Int, UInt32

from jaxslu.batches.buckets import choose_shapes
from jaxslu.batches.noise import random_bits
from jaxslu.batches.plan import NOTHING, Dealt, make_plan
from jaxslu.batches.words import Batch
from jaxslu.config import Config
from jaxslu.data.vocabulary import Numbering
from jaxslu.encoders import Blueprint
from jaxslu.extraction.corpus import Corpus
from jaxslu.extraction.loss import Targets
from jaxslu.extraction.pairs import Mentions
from jaxslu.extraction.passages import Passage, passages
from jaxslu.extraction.spec import Spec
from jaxslu.extraction.tokens import shapes_of
from jaxslu.extraction.views import END, ENTITY, LABEL, START, View
from jaxslu.extraction.windows import BLOCK_MENTIONS

ROUND = 8  # Shapes are multiples of this, so that like runs share their compiled steps.


class Sampler:
    """An epoch shows each document's transcript once, and one of its hypotheses."""

    def __init__(
        self, corpus: Corpus, words: Numbering, spec: Spec, blueprint: Blueprint, config: Config
    ) -> None:
        speller, self.batch_size = blueprint.speller, config.train.batch_size
        self.speller, self.relations, self.shapes = speller, len(spec.relations), shapes_of(words)
        self.heard_weight, sizes = config.loss.weights.slot_asr, speller.sizes

        def cut(view: View) -> list[Passage]:
            numbers = np.fromiter(map(words.__getitem__, view.forms), np.int32)
            return list(passages(view, numbers, sizes[numbers], spec.window - speller.extra, spec))

        self.transcripts = [passage for view in corpus.transcripts for passage in cut(view)]
        heard = [p for view in itertools.chain(*corpus.hypotheses) for p in cut(view)]
        self.passages = self.transcripts + heard
        self.heard = len(heard)
        self.heard_an_epoch = math.ceil(len(heard) / config.asr.variants)
        self.needed = np.array([sizes[p.numbers].sum() + speller.extra for p in self.passages])
        self._plan(blueprint.epochs, spec.window, blueprint.compile_cost)

    def deal(self, rng: np.random.Generator) -> Dealt:
        return self.plan.deal(self._items, self.needed, rng)

    def batches(
        self, shape: int, rows: Int[np.ndarray, "steps rows"], noise: UInt32[np.ndarray, " steps"]
    ) -> Batch:
        width, slots = self.plan.shapes[shape].width, self.slots[shape]
        is_real = rows != NOTHING

        def stack(arrays: Sequence[np.ndarray], *size: int) -> np.ndarray:
            stacked = np.zeros((*rows.shape, *size), np.int32)
            for place, array in zip(places, arrays, strict=True):
                stacked[place][: len(array)] = array
            return stacked

        places, own = [*map(tuple, np.argwhere(is_real))], [self.passages[n] for n in rows[is_real]]
        numbers, lengths = stack([row.numbers for row in own], width), is_real.astype(np.int32)
        lengths[is_real] = [len(row.numbers) for row in own]
        related = np.zeros((*rows.shape, self.relations, slots, slots), bool)
        dice = random_bits(noise[:, None], rows.astype(np.uint32))
        chosen = [
            _pair_targets(row, related[at], dice[at]) for at, row in zip(places, own, strict=True)
        ]
        mentions = stack(chosen, slots, ENTITY + 1)
        # The loss is a mean over rows, and a row of a smaller batch must count for no more.
        weights = np.where(rows < len(self.transcripts), is_real, self.heard_weight)
        targets = Targets(
            self.shapes[numbers],
            stack([row.tags for row in own], width),
            Mentions(mentions[..., START], mentions[..., END], mentions[..., LABEL], numbers),
            mentions[..., ENTITY],
            related,
            (weights * rows.shape[1] / self.batch_size).astype(np.float32),
        )
        return Batch(self.speller.batch(numbers, lengths, noise=noise), targets)

    def _items(self, rng: np.random.Generator) -> Int[np.ndarray, "items 1"]:
        clean = len(self.transcripts)
        heard = clean + rng.permutation(self.heard)[: self.heard_an_epoch]
        return np.concatenate([np.arange(clean), heard])[:, None]

    def _plan(self, epochs: int, window: int, compile_cost: float) -> None:
        """Shapes follow the transcripts, so a baseline and its rival mostly share a program."""
        rounded, clean = np.minimum(_round_up(self.needed), window), len(self.transcripts)
        lengths = np.append(rounded[:clean], rounded.max())
        passes = round(epochs * (1 + self.heard_an_epoch / clean))
        shapes = choose_shapes(lengths, passes, self.batch_size, compile_cost)
        self.plan = make_plan(shapes, self._items, self.needed, self.needed.max())
        counts = np.array([len(passage.mentions) for passage in self.passages])
        self.slots = [
            min(int(_round_up(counts[self.needed <= width].max(initial=1))), BLOCK_MENTIONS)
            for _, width in shapes
        ]


def _pair_targets(passage: Passage, related: np.ndarray, dice: int) -> np.ndarray:
    """As many mentions in a row as there is room for. Their relations are set in `related`."""
    slots = related.shape[-1]
    first = int(dice) % (max(len(passage.mentions) - slots, 0) + 1)
    mentions = passage.mentions[first : first + slots].copy()
    entities, mentions[:, ENTITY] = np.unique(mentions[:, ENTITY], return_inverse=True)
    kinds, heads, tails = passage.relations[np.isin(passage.relations[:, 1:], entities).all(1)].T
    related[kinds, np.searchsorted(entities, heads), np.searchsorted(entities, tails)] = True
    return mentions


def _round_up(sizes: np.ndarray) -> np.ndarray:
    return -(-sizes // ROUND) * ROUND
