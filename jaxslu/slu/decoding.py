"""Sentences to intent logits and tagged spans, as two programs: the network, then the CRF.

The gap between them lets an intent, which may come from a whole n-best list, restrict the slots.
"""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import numpy as np
from jax.sharding import Mesh
from jaxtyping import Bool, Float, Int

from jaxslu.batches.ahead import ahead
from jaxslu.batches.words import pad_to
from jaxslu.encoders import Runner
from jaxslu.encoders.inference import IN_FLIGHT
from jaxslu.models.params import Params
from jaxslu.slu.calibration import Calibration
from jaxslu.slu.linear import LINEAR, Linear
from jaxslu.slu.network import Lattice, Tagged
from jaxslu.slu.spec import Spec


class Scored(NamedTuple):
    logits: Float[np.ndarray, "sentences intents"]  # Before calibration.
    lengths: Int[np.ndarray, " sentences"]
    novel: Bool[np.ndarray, " sentences"]  # Whether it has a word that no training transcript had.
    emissions: list[tuple[list[int], Float[np.ndarray, "batch time tags"]]]  # After their places.
    summaries: Float[np.ndarray, "sentences size"]
    linear: Float[np.ndarray, "sentences intents"] | None = None  # The linear model's logits.

    def calibrated(self, calibration: Calibration) -> Float[np.ndarray, "sentences classes"]:
        """The intents' logits, and after them any for none of them."""
        if self.linear is None:
            return calibration.intent_logits(self.logits, self.lengths, self.novel)
        return calibration.blended_logits(self.logits, self.linear)


class Tagging(NamedTuple):
    probability: float  # Of exactly these spans; NaN unless several taggings were asked for.
    spans: list[tuple[int, int, int, float]]  # First word, end, slot type, calibrated confidence.


class Decoder:
    def __init__(self, spec: Spec, weights: Params, mesh: Mesh | None = None) -> None:
        self.spec = spec
        self._familiar = frozenset(spec.familiar_words)
        self.runner = Runner(spec.encoder, weights, mesh)
        self.network = spec.network(self.runner.encoder)
        self._linear = Linear(**weights[LINEAR]) if LINEAR in weights else None
        prototypes = weights["network"].get("likeness", {}).get("prototypes", np.zeros((0, 0)))
        self._summary_size = prototypes.shape[1]

    def score(self, sentences: Sequence[Sequence[str]]) -> Scored:
        logits = np.zeros((len(sentences), len(self.spec.intents)), np.float32)
        lower = (map(str.lower, words) for words in sentences) if self.spec.cased else sentences
        novel = ~np.fromiter(map(self._familiar.issuperset, lower), bool)
        summaries = np.zeros((len(sentences), self._summary_size), np.float32)
        scored = Scored(logits, np.fromiter(map(len, sentences), np.int32), novel, [], summaries)
        for places, found in self.runner.run(self.network, "__call__", sentences):
            if found.intents is not None:
                logits[places] = found.intents[: len(places)]
                summaries[places] = found.summaries[: len(places)]
            if found.emissions is not None:
                scored.emissions.append((places, found.emissions))
        if self._linear is None:
            return scored
        return scored._replace(linear=self._linear.logits(sentences, summaries))

    def tag(
        self, scored: Scored, allowed: Bool[np.ndarray, "sentences slot_types"], k: int | None
    ) -> list[list[Tagging]]:
        """Each sentence's best tagging or, given `k`, up to that many, best first."""

        def start(places: list[int], emissions: np.ndarray) -> tuple[list[int], Tagged]:
            rows = emissions.shape[:1]
            lattice = Lattice(emissions, *(pad_to(x[places], rows) for x in (lengths, allowed)))
            return places, self._start(lattice, k)

        lengths = scored.lengths
        found = [[Tagging(1.0, [])]] * len(lengths)
        for places, tagged in ahead((start(*batch) for batch in scored.emissions), IN_FLIGHT):
            for at, own in zip(places, self._read(Tagged(*map(np.asarray, tagged))), strict=False):
                found[at] = own
        return found

    def warm_up(self, max_length: int, max_sentences: int, k: int | None) -> None:
        for batch in self.runner.blank_batches(max_length, max_sentences):
            emissions = jax.device_get(self.runner.apply(self.network, "__call__", batch)).emissions
            if emissions is not None:
                allowed = np.ones((len(emissions), len(self.spec.slot_types)), bool)
                jax.block_until_ready(self._start(Lattice(emissions, batch.lengths, allowed), k))

    def _start(self, lattice: Lattice, k: int | None) -> Tagged:
        return self.runner.apply(self.network, "tag", lattice, k)

    def _read(self, tagged: Tagged) -> list[list[Tagging]]:
        taggings = [[Tagging(p, []) for p in row] for row in tagged.probability.tolist()]
        begins = np.nonzero((tagged.tags > 0) & (tagged.tags % 2 == 1))
        confidences = self.spec.calibration.slot_confidence(tagged.posteriors[begins])
        columns = *begins, tagged.ends[begins], tagged.tags[begins] // 2, confidences
        for row, rank, *span in zip(*(column.tolist() for column in columns), strict=True):
            taggings[row][rank].spans.append(tuple(span))
        # A short sentence may have fewer than k paths. The rest are -1 throughout.
        counts = np.maximum((tagged.tags[..., 0] >= 0).sum(axis=1), 1).tolist()
        return [row[:count] for row, count in zip(taggings, counts, strict=True)]
