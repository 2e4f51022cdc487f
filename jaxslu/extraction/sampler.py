"""Turns passages into each epoch's batches."""

import itertools
import math
from collections.abc import Callable, Sequence

import jax
import numpy as np
from ml_collections import ConfigDict

from jaxslu.batches.buckets import choose_widths, plan_epoch
from jaxslu.batches.spellers import Speller
from jaxslu.batches.words import Batch, pad_to
from jaxslu.config import loss_weights
from jaxslu.data.vocabulary import Numbering
from jaxslu.extraction.loss import Targets
from jaxslu.extraction.pairs import Mentions
from jaxslu.extraction.passages import Passage, passages
from jaxslu.extraction.prepare import Prepared
from jaxslu.extraction.spec import Spec
from jaxslu.extraction.tokens import shapes_of
from jaxslu.extraction.views import END, ENTITY, LABEL, START, View
from jaxslu.extraction.windows import BLOCK_MENTIONS

ROUND = 8  # Shapes are multiples of this, so that like runs share their compiled steps.


class Sampler:
    """An epoch shows each document's transcript once, and one of its hypotheses."""

    def __init__(
        self, prepared: Prepared, words: Numbering, spec: Spec, speller: Speller, config: ConfigDict
    ) -> None:
        self.seed, self.batch_size = config.seed, config.train.batch_size
        self.speller, self.relations, self.shapes = speller, len(spec.relations), shapes_of(words)
        self.heard_weight, sizes = loss_weights(config)["slot_asr"], speller.sizes

        def cut(view: View) -> list[Passage]:
            numbers = np.fromiter(map(words.__getitem__, view.forms), np.int32)
            return list(passages(view, numbers, sizes[numbers], spec.window - speller.extra, spec))

        self.transcripts = [passage for view in prepared.transcripts for passage in cut(view)]
        heard = [p for view in itertools.chain(*prepared.hypotheses) for p in cut(view)]
        self.passages = self.transcripts + heard
        self.heard = len(heard)
        self.heard_an_epoch = math.ceil(len(heard) / config.asr.variants)
        self.needed = np.array([sizes[p.numbers].sum() + speller.extra for p in self.passages])
        self.steps_per_epoch = math.ceil(len(self._items(0)) / self.batch_size)
        self._choose_shapes(config.train.epochs, spec.window)

    def epoch(self, number: int) -> Callable[[int], Batch]:
        items, rng = self._items(number), np.random.default_rng([self.seed, number])
        plan = plan_epoch(self.needed[items], self.widths, self.batch_size, number, rng)

        def batch(step: int) -> Batch:
            dice = np.random.default_rng([self.seed, number, step + 1])
            return self._batch(items[plan.items[step]], int(plan.widths[step]), dice)

        return batch

    def _items(self, epoch: int) -> np.ndarray:
        """Hypotheses take turns, as every epoch must have the same number of steps."""
        turn = np.arange(self.heard_an_epoch) + (self.seed + epoch) * self.heard_an_epoch
        clean = len(self.transcripts)
        return np.concatenate([np.arange(clean), clean + turn % max(self.heard, 1)])

    def _choose_shapes(self, epochs: int, window: int) -> None:
        """From the transcripts, so that a baseline and its rival mostly share compiled steps."""
        rounded, clean = np.minimum(_round_up(self.needed), window), len(self.transcripts)
        lengths = np.append(rounded[:clean], rounded.max())
        passes = round(epochs * (1 + self.heard_an_epoch / clean))
        compile_cost = 12_000 if jax.default_backend() == "cpu" else 2_000_000
        self.widths = choose_widths(lengths, passes, self.batch_size, compile_cost)
        counts = np.array([len(passage.mentions) for passage in self.passages])
        self.slots = {
            width: min(int(_round_up(counts[self.needed <= width].max(initial=1))), BLOCK_MENTIONS)
            for width in self.widths.tolist()
        }

    def _batch(self, items: np.ndarray, width: int, rng: np.random.Generator) -> Batch:
        rows, slots = [self.passages[item] for item in items], self.slots[width]
        numbers = self._stack([row.numbers for row in rows], width)
        lengths = pad_to(np.array([len(row.numbers) for row in rows], np.int32), (self.batch_size,))
        related = np.zeros((self.batch_size, self.relations, slots, slots), bool)
        chosen = [_pair_targets(row, related[at], rng) for at, row in enumerate(rows)]
        mentions = self._stack(chosen, slots)
        weights = np.where(items < len(self.transcripts), 1, self.heard_weight).astype(np.float32)
        targets = Targets(
            self.shapes[numbers],
            self._stack([row.tags for row in rows], width),
            Mentions(mentions[..., START], mentions[..., END], mentions[..., LABEL], numbers),
            mentions[..., ENTITY],
            related,
            pad_to(weights, (self.batch_size,)),
        )
        return Batch(self.speller.batch(numbers, lengths, rng=rng), targets)

    def _stack(self, rows: Sequence[np.ndarray], width: int) -> np.ndarray:
        return pad_to(np.stack([pad_to(row, (width,)) for row in rows]), (self.batch_size,))


def _pair_targets(passage: Passage, related: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """As many mentions in a row as there is room for. Their relations are set in `related`."""
    slots = related.shape[-1]
    first = rng.integers(max(len(passage.mentions) - slots, 0) + 1)
    mentions = passage.mentions[first : first + slots].copy()
    entities, mentions[:, ENTITY] = np.unique(mentions[:, ENTITY], return_inverse=True)
    kinds, heads, tails = passage.relations[np.isin(passage.relations[:, 1:], entities).all(1)].T
    related[kinds, np.searchsorted(entities, heads), np.searchsorted(entities, tails)] = True
    return mentions


def _round_up(sizes: np.ndarray) -> np.ndarray:
    return -(-sizes // ROUND) * ROUND
