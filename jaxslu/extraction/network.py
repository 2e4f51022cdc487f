"""The shared encoder under a CRF that finds mentions and a scorer of their pairs."""

from typing import Any, NamedTuple

import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, Float, UInt32

from jaxslu import crf
from jaxslu.batches.words import WordBatch
from jaxslu.data.vocabulary import bio_tags
from jaxslu.encoders import EncoderNetwork
from jaxslu.extraction.pairs import Mentions, PairScorer, drop
from jaxslu.extraction.tokens import SHAPES
from jaxslu.models import CRF, BiLSTM, dense

_OWN_NOISE = 1 << 16  # Beyond the numbers that an encoder's layers take.


class Text(NamedTuple):
    words: WordBatch
    shapes: Any  # Int[batch, time]


class Lattice(NamedTuple):
    emissions: Any  # Float[batch, time, tags]
    tags: Any  # Int[batch, time]: the best path.
    lengths: Any  # Int[batch]


class Network(nn.Module):
    encoder: EncoderNetwork
    labels: int
    types: int
    relations: int
    units: int
    pair_size: int
    dropout: float = 0.0

    def setup(self) -> None:
        tags = bio_tags([str(number) for number in range(self.labels)])
        self.context = BiLSTM(self.units, self.encoder.dtype)
        self.features = dense(2 * self.units, None)
        self.emissions = dense(len(tags), None)
        self.crf = CRF(len(tags), crf.bio_constraints(tags))
        self.scorer = PairScorer(self.types, self.relations, self.pair_size, self.dropout)

    def __call__(self, words: WordBatch) -> None:
        """Makes every parameter."""
        zeros = jnp.zeros_like(words.index)
        features, _ = self.encode(Text(words, zeros))
        self.pair((features, Mentions(zeros, zeros, zeros, zeros)))
        self.crf.scores()

    def encode(
        self, text: Text, noise: UInt32[Array, ""] | None = None
    ) -> tuple[Float[Array, "batch time 2*units"], Float[Array, "batch time tags"]]:
        """Each token's features for the pair scorer, and its scores for the CRF."""
        states = self.encoder(text.words, noise).astype(jnp.float32)
        states = drop(states, self.dropout, _next(noise, 0))
        # Scaled up so that one input counts beside the encoder's hundreds.
        states = jnp.concatenate([states, 4 * nn.one_hot(text.shapes, SHAPES)], axis=-1)
        context = self.context.over(states, text.words.lengths)
        both = jnp.concatenate([states, drop(context, self.dropout, _next(noise, 1))], axis=-1)
        return self.features(both), self.emissions(both)

    def tag(self, text: Text) -> tuple[Float[Array, "batch time size"], Lattice]:
        (features, emissions), lengths = self.encode(text), text.words.lengths
        return features, Lattice(emissions, self.crf.viterbi(emissions, lengths).tags, lengths)

    def posteriors(self, lattice: Lattice) -> Float[Array, "batch time"]:
        """Of the mention that each token begins."""
        emissions, tags, lengths = lattice
        return self.crf.bio_posteriors(emissions, tags[:, None], lengths)[:, 0]

    def pair(
        self, block: tuple[Array, Mentions], noise: UInt32[Array, ""] | None = None
    ) -> Float[Array, "batch mentions mentions 1+relations"]:
        return self.scorer(*block, _next(noise, 2))


def _next(noise: UInt32[Array, ""] | None, number: int) -> UInt32[Array, ""] | None:
    return None if noise is None else noise + (_OWN_NOISE + number)
