"""Turns the corpus into each epoch's batches, with every loss weight in them."""

from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int, UInt32

from jaxslu.batches.buckets import choose_shapes
from jaxslu.batches.plan import NOTHING, SAMPLED_BATCHES, Dealt, make_plan
from jaxslu.batches.ragged import offsets_of, pad_rows
from jaxslu.batches.spellers import positions_of, usual_room
from jaxslu.batches.words import Batch, require_fit
from jaxslu.config import Config
from jaxslu.data.vocabulary import UNKNOWN_TAG, bio_tags
from jaxslu.encoders import Blueprint
from jaxslu.errors import UserError
from jaxslu.slu.encoding import Encoded
from jaxslu.slu.spec import Spec

Sequences = Int[np.ndarray, "steps rows"]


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
        self,
        corpus: Encoded,
        kept: Bool[np.ndarray, " rows"],
        spec: Spec,
        blueprint: Blueprint,
        config: Config,
    ) -> None:
        self.arrays = arrays = corpus.arrays
        self.kept = kept
        self.batch_size, self.rows = config.train.batch_size, len(arrays.intents)
        # A row without hypotheses counts as heard right, or its intent would seem rarer than it is.
        self.equal = np.where(arrays.heard > 0, arrays.equal, 1)
        # The last entry is what NOTHING finds.
        self.lengths = np.append(np.diff(arrays.offsets), 0).astype(np.int32)
        self.first_variant = self.rows + offsets_of(arrays.differing)[:-1]
        each = np.arange(self.rows, dtype=np.int32)
        self.owners = np.concatenate([each, np.repeat(each, arrays.differing)])

        self.speller = blueprint.speller
        self.needed = np.append(positions_of(self.speller, arrays.words, arrays.offsets), 0)
        require_fit(self.needed, spec.encoder.most_positions, corpus.sequence)
        tag_ids = _renumber(bio_tags(corpus.slot_types), bio_tags(spec.slot_types))
        self.tag_ids = None if corpus.slot_types == spec.slot_types else tag_ids
        self.unknown_is_outside = config.loss.pseudo_labels == "plain"

        self.loss = loss = config.loss.weights._asdict()
        for name in ("intent_transcript", "intent_asr", "kl"):
            loss[name] *= config.loss.intent_scale if spec.intents else 0
        loss["slot_transcript"] = float(bool(spec.slot_types))
        loss["slot_asr"] *= loss["slot_transcript"]
        self._weigh(_renumber(corpus.intents, spec.intents)[arrays.intents])
        self.paired = loss["kl"] > 0  # The KL term needs each hypothesis beside its transcript.
        if self.paired and self.batch_size % 2:
            raise UserError("the KL term trains on pairs, so train.batch_size must be even")

        # Which rows have a transcript, and which a hypothesis, that counts in the loss.
        has_words = np.stack([self.lengths[: self.rows] > 0, arrays.differing > 0], axis=1)
        counts = np.full((self.rows, 2), bool(loss["intent_asr"] or loss["slot_asr"]))
        counts[:, 0] = bool(loss["intent_transcript"] or loss["slot_transcript"])
        counts[:, 0] |= (self.equal > 0) & bool(loss["intent_asr"])
        if not has_words.any():
            raise UserError("no training row has any words")
        self.shown = np.flatnonzero(has_words & counts & kept[:, None])
        if not (self.paired or len(self.shown)):
            raise UserError("these loss weights leave no training row with any weight")
        self._plan(np.flatnonzero(has_words), blueprint.epochs, blueprint.compile_cost)

    def deal(self, rng: np.random.Generator) -> Dealt:
        return self.plan.deal(self._items, self.needed, rng)

    def batches(self, shape: int, rows: Sequences, noise: UInt32[np.ndarray, " steps"]) -> Batch:
        width = self.plan.shapes[shape].width
        words = self.speller.batch(*self._rows("words", rows, width), self.rooms[shape], noise)
        return Batch(words, self._targets(rows, width))

    def _draw(self, rng: np.random.Generator) -> Int[np.ndarray, "rows 2"]:
        """Each row's transcript and hypothesis, as sequence numbers."""
        differing = self.arrays.differing
        variants = self.first_variant + (rng.random(self.rows) * differing).astype(int)
        return np.stack([np.arange(self.rows), np.where(differing > 0, variants, NOTHING)], axis=1)

    def _items(self, rng: np.random.Generator) -> Int[np.ndarray, "items sequences"]:
        """What is shuffled: pairs, or else the single sequences that count in the loss."""
        drawn = self._draw(rng)
        return drawn[self.kept] if self.paired else drawn.take(self.shown)[:, None]

    def _plan(self, with_words: np.ndarray, epochs: int, compile_cost: float) -> None:
        """Shapes follow all the data, so that seeds, recipes and folds share a program."""

        def everything(rng: np.random.Generator) -> np.ndarray:
            return self._draw(rng).take(with_words)[:, None]

        rng, needed = np.random.default_rng(0), self.needed
        lengths = needed[everything(rng)[:, 0]]
        lengths[lengths.argmax()] = needed.max()
        shapes = choose_shapes(lengths, epochs, self.batch_size, compile_cost)
        whole = make_plan(shapes, everything, needed, needed.max())
        self.rooms = [
            usual_room(self.speller, *self._rows("words", rows[:SAMPLED_BATCHES], shape.width))
            if len(rows)
            else None
            for shape, rows in zip(shapes, whole.deal(everything, needed, rng), strict=True)
        ]
        hears = self.paired or (self.shown % 2).any()
        longest = needed.max() if hears else needed[: self.rows].max()
        self.plan = make_plan(shapes, self._items, needed, longest)

    def _rows(self, name: str, sequences: Sequences, width: int) -> tuple[np.ndarray, np.ndarray]:
        starts, lengths = self.arrays.offsets[sequences], self.lengths[sequences]
        return pad_rows(getattr(self.arrays, name), starts, lengths, width), lengths

    def _targets(self, sequences: Sequences, width: int) -> Targets:
        tags, _ = self._rows("tags", sequences, width)
        if self.tag_ids is not None:
            tags = self.tag_ids.take(tags)
        if self.unknown_is_outside:  # But a row without slot labels says nothing about slots.
            firsts = self.arrays.offsets[self.owners[sequences]]
            labelled = self.arrays.tags.take(firsts, mode="clip") != UNKNOWN_TAG
            tags[(tags == UNKNOWN_TAG) & labelled[..., None]] = 0
        # The loss is a mean over rows, and a row of a smaller batch must count for no more.
        share = np.float32(sequences.shape[-1] / self.batch_size)
        weights = (own.take(sequences) * share for own in self.weights)
        return Targets(self.intents.take(sequences), tags, *weights)

    def _weigh(self, intents: Int[np.ndarray, " rows"]) -> None:
        """Each sequence's intent, and its weight in each term of the loss."""
        arrays, loss, heard = self.arrays, self.loss, np.maximum(self.arrays.heard, 1)
        equal, differing = self.equal / heard, arrays.differing / heard

        def weights(transcript: Any, hypothesis: Any) -> Float[np.ndarray, " sequences+1"]:
            of_hypotheses = np.repeat(hypothesis * differing, arrays.differing)
            each = np.concatenate([np.broadcast_to(transcript, self.rows), of_hypotheses, [0]])
            return (each * (self.lengths > 0)).astype(np.float32)

        on_transcript = loss["intent_transcript"] + loss["intent_asr"] * equal
        self.intents = np.append(np.maximum(intents, 0)[self.owners], np.int32(0))
        self.weights = (
            weights(on_transcript * (intents >= 0), loss["intent_asr"] * (intents >= 0)),
            weights(loss["slot_transcript"], loss["slot_asr"]),
            weights(0, loss["kl"]),
        )


def _renumber(ours: list[str], models: list[str]) -> Int[np.ndarray, " labels+1"]:
    """The model's number for each of the corpus's labels. -1, for no label, stays -1."""
    number = {name: at for at, name in enumerate(models)}
    return np.array([*(number.get(name, UNKNOWN_TAG) for name in ours), UNKNOWN_TAG], np.int32)
