"""Turns the corpus into each epoch's batches, with every loss weight in them."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Float, Int
from ml_collections import ConfigDict

from jaxslu.batches.buckets import SAMPLED_BATCHES, Plan, choose_room, choose_widths, plan_epoch
from jaxslu.batches.ragged import offsets_of, pad_rows
from jaxslu.batches.spellers import positions_of
from jaxslu.batches.words import Batch, find_distinct, require_fit
from jaxslu.config import loss_weights
from jaxslu.data.vocabulary import UNKNOWN_TAG, bio_tags
from jaxslu.encoders import Blueprint
from jaxslu.errors import UserError
from jaxslu.slu.encoding import Encoded
from jaxslu.slu.spec import Spec

NOTHING = -1  # In place of a sequence: an empty row of a batch.


class Targets(NamedTuple):
    intents: Any  # Int[batch]
    tags: Any  # Int[batch, time], UNKNOWN_TAG where any tag will do.
    intent_weights: Any  # Float[batch]
    slot_weights: Any  # Float[batch]
    kl_weights: Any  # Float[batch], on the hypothesis of each pair.


class Sampler:
    """An epoch shows each transcript once, and one hypothesis for each row whose hypotheses differ.

    The draw is among the differing hypotheses only, and their share of the list is its weight:
    the expected loss is that of a draw from the whole list, and no text is computed twice.
    """

    def __init__(
        self, corpus: Encoded, spec: Spec, blueprint: Blueprint, config: ConfigDict
    ) -> None:
        self.arrays = arrays = corpus.arrays
        self.seed, self.batch_size = config.seed, config.train.batch_size
        self.epochs = config.train.epochs
        self.rows = len(arrays.intents)
        # A row without hypotheses counts as heard right, or its intent would seem rarer than it is.
        self.equal = np.where(arrays.heard > 0, arrays.equal, 1)
        # The last entry is what NOTHING finds.
        self.lengths = np.append(np.diff(arrays.offsets), 0).astype(np.int32)
        self.first_variant = self.rows + offsets_of(arrays.differing)[:-1]

        self.speller = blueprint.speller
        self.needed = np.append(positions_of(self.speller, arrays.words, arrays.offsets), 0)
        require_fit(
            self.needed,
            spec.encoder.most_positions,
            lambda at: [corpus.words[n] for n in arrays.words[slice(*arrays.offsets[at : at + 2])]],
        )
        self.intent_ids = _renumber(corpus.intents, spec.intents)
        self.tag_ids = _renumber(bio_tags(corpus.slot_types), bio_tags(spec.slot_types))
        self.unknown_is_outside = config.loss.pseudo_labels == "plain"

        self.loss = loss = loss_weights(config)
        for name in ("intent_transcript", "intent_asr", "kl"):
            loss[name] *= config.loss.intent_scale if spec.intents else 0
        loss["slot_transcript"] = float(bool(spec.slot_types))
        loss["slot_asr"] *= loss["slot_transcript"]
        self.paired = loss["kl"] > 0  # The KL term needs each hypothesis beside its transcript.
        if self.paired and self.batch_size % 2:
            raise UserError("the KL term trains on pairs, so train.batch_size must be even")
        self._choose_shapes()
        shown = self._items(np.random.default_rng(0)).size
        self.steps_per_epoch = math.ceil(shown / self.batch_size)

    def epoch(self, number: int) -> Callable[[int], Batch]:
        rng = np.random.default_rng([self.seed, number])
        items = self._items(rng)
        plan = self._plan(number, items, rng)

        def batch(step: int) -> Batch:
            chosen, width = items[plan.items[step]].ravel(), int(plan.widths[step])
            sequences = np.full(self._rows_for(len(chosen), width), NOTHING)
            sequences[: len(chosen)] = chosen
            dice = np.random.default_rng([self.seed, number, step + 1])
            return self._batch(sequences, width, dice)

        return batch

    def _rows_for(self, sequences: int, width: int) -> int:
        """The short batch is also the widest, so its empty rows may be worth a shape of its own."""
        unit = 2 * jax.device_count()
        rows = unit * math.ceil(sequences / unit)
        saved = (self.batch_size - rows) * width * self.epochs
        return rows if saved > _compile_cost() else self.batch_size

    def _draw(self, rng: np.random.Generator) -> Int[np.ndarray, "rows 2"]:
        """Each row's transcript and hypothesis, as sequence numbers."""
        differing = self.arrays.differing
        variants = self.first_variant + (rng.random(self.rows) * differing).astype(int)
        return np.stack([np.arange(self.rows), np.where(differing > 0, variants, NOTHING)], axis=1)

    def _items(self, rng: np.random.Generator) -> Int[np.ndarray, "items views"]:
        """What is shuffled: pairs, or else the single sequences that count in the loss."""
        pairs, loss = self._draw(rng), self.loss
        if self.paired:
            return pairs
        transcripts = np.full(self.rows, bool(loss["intent_transcript"] or loss["slot_transcript"]))
        transcripts |= (self.equal > 0) & bool(loss["intent_asr"])
        hypotheses = np.full(self.rows, bool(loss["intent_asr"] or loss["slot_asr"]))
        items = pairs[np.stack([transcripts, hypotheses], axis=1) & (self.lengths[pairs] > 0)]
        if not len(items):
            raise UserError("these loss weights leave no training row with any weight")
        return items[:, None]

    def _plan(self, epoch: int, items: np.ndarray, rng: np.random.Generator) -> Plan:
        lengths, size = self.needed[items].max(axis=1), self.batch_size // items.shape[1]
        return plan_epoch(lengths, self.widths, size, epoch, rng)

    def _choose_shapes(self) -> None:
        """From all the data, whatever the seed and recipe, so that runs share compiled steps."""
        items = self._draw(np.random.default_rng(0)).reshape(-1, 1)
        items = items[self.lengths[items[:, 0]] > 0]
        if not len(items):
            raise UserError("no training row has any words")
        lengths = np.append(self.needed[items[:, 0]], self.needed.max())
        self.widths = choose_widths(lengths, self.epochs, self.batch_size, _compile_cost())

        by_length = items[np.argsort(lengths[:-1], kind="stable"), 0]
        stops = np.searchsorted(self.needed[by_length], self.widths, side="right").tolist()
        # A small bucket fills its batches with the next longest rows.
        self.room = {
            width: self._room(by_length[max(min(start, stop - self.batch_size), 0) : stop], width)
            for width, start, stop in zip(self.widths.tolist(), [0, *stops], stops, strict=False)
        }

    def _room(self, bucket: Int[np.ndarray, " sequences"], width: int) -> int:
        rng, counts = np.random.default_rng(0), []
        for _ in range(SAMPLED_BATCHES):
            rows = rng.choice(bucket, min(self.batch_size, len(bucket)), replace=False)
            distinct, _ = find_distinct(self._rows("words", rows, width), self.lengths[rows])
            counts.append(len(distinct))
        return choose_room(counts, self.batch_size * width)

    def _rows(self, name: str, sequences: np.ndarray, width: int) -> Int[np.ndarray, "batch time"]:
        starts, lengths = self.arrays.offsets[sequences], self.lengths[sequences]
        return pad_rows(getattr(self.arrays, name), starts, lengths, width)

    def _batch(self, sequences: np.ndarray, width: int, rng: np.random.Generator) -> Batch:
        numbers = self._rows("words", sequences, width)
        words = self.speller.batch(numbers, self.lengths[sequences], self.room[width], rng)
        return Batch(words, self._targets(sequences, width))

    def _targets(self, sequences: np.ndarray, width: int) -> Targets:
        arrays, loss = self.arrays, self.loss
        is_hypothesis = sequences >= self.rows
        owners = np.searchsorted(self.first_variant, sequences, side="right") - 1
        rows = np.where(is_hypothesis, owners, sequences)
        heard = np.maximum(arrays.heard[rows], 1)
        differing, equal = arrays.differing[rows] / heard, self.equal[rows] / heard
        intents = self.intent_ids[arrays.intents[rows]]

        def weights(transcript: Any, hypothesis: float) -> Float[np.ndarray, " batch"]:
            weight = np.where(is_hypothesis, hypothesis * differing, transcript)
            # The loss is a mean over rows, and a row of a short batch must count for no more.
            weight = weight * (self.lengths[sequences] > 0) * (len(sequences) / self.batch_size)
            return weight.astype(np.float32)

        tags = self.tag_ids[self._rows("tags", sequences, width)]
        if self.unknown_is_outside:  # But a row without slot labels says nothing about slots.
            labelled = arrays.tags.take(arrays.offsets[rows], mode="clip") != UNKNOWN_TAG
            tags[(tags == UNKNOWN_TAG) & labelled[:, None]] = 0
        on_transcript = loss["intent_transcript"] + loss["intent_asr"] * equal
        return Targets(
            intents=np.maximum(intents, 0),
            tags=tags,
            intent_weights=weights(on_transcript, loss["intent_asr"]) * (intents >= 0),
            slot_weights=weights(loss["slot_transcript"], loss["slot_asr"]),
            kl_weights=weights(0, loss["kl"]),
        )


def _compile_cost() -> int:
    """How many words could be trained while one shape compiles."""
    return 12_000 if jax.default_backend() == "cpu" else 2_000_000


def _renumber(ours: list[str], models: list[str]) -> Int[np.ndarray, " labels+1"]:
    """The model's number for each of the corpus's labels. -1, for no label, stays -1."""
    number = {name: at for at, name in enumerate(models)}
    return np.array([*(number.get(name, UNKNOWN_TAG) for name in ours), UNKNOWN_TAG], np.int32)
