"""One encoder under an intent head, a CRF slot head, or both."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, Float, UInt32

from jaxslu import crf
from jaxslu.batches.words import WordBatch
from jaxslu.data.vocabulary import bio_tags
from jaxslu.encoders import EncoderNetwork
from jaxslu.models import CRF, dense
from jaxslu.models.crf_layer import span_ends

LIKENESS_SCALE = 16.0


class Scores(NamedTuple):
    """None for a head that the network lacks."""

    intents: Float[Array, "batch intents"] | None
    emissions: Float[Array, "batch time tags"] | None
    summaries: Float[Array, "batch size"]  # Of length 1. Only a `LikenessHead` has any columns.


class Lattice(NamedTuple):
    emissions: Any  # Float[batch, time, tags]
    lengths: Any  # Int[batch]
    allowed: Any  # Bool[batch, slot_types]


class Tagged(NamedTuple):
    tags: Any  # Int[batch, paths, time]: -1 in the padding, and in a path that does not exist.
    ends: Any  # Int[batch, paths, time]: where a slot that begins at this word ends,
    posteriors: Any  # Float[batch, paths, time]: and the posterior of exactly that slot.
    probability: Any  # Float[batch, paths]


class IntentHead(nn.Module):
    """The paper's: sums the word states, then applies a square layer with ELU and a linear one."""

    intents: int
    dtype: str = "float32"

    @nn.compact
    def __call__(self, states: Float[Array, "batch time size"]) -> Float[Array, "batch intents"]:
        """`states` must be zero in the padding."""
        # The layer could absorb this constant. Without it, Adam's first steps overshoot.
        summary = states.sum(axis=1, dtype=jnp.float32) / 8
        hidden = nn.elu(dense(states.shape[-1], "hidden", self.dtype)(summary))
        return dense(self.intents, "logits", self.dtype)(hidden).astype(jnp.float32)


class LikenessHead(nn.Module):
    """The cosine between a sentence and each intent's prototype.

    Prototypes start at the means of their rows, so no random head spoils a pretrained encoder, and
    the loss is a contrastive one: it draws an intent's rows together and others apart.
    """

    intents: int

    @nn.compact
    def __call__(self, summaries: Float[Array, "batch size"]) -> Float[Array, "batch intents"]:
        shape = self.intents, summaries.shape[-1]
        prototypes = self.param("prototypes", nn.initializers.uniform(1), shape)
        return LIKENESS_SCALE * summaries @ _unit(prototypes).T


def _unit(vectors: Float[Array, "rows size"]) -> Float[Array, "rows size"]:
    return vectors * jax.lax.rsqrt((vectors * vectors).sum(axis=1, keepdims=True) + 1e-6)


class Network(nn.Module):
    encoder: EncoderNetwork
    intents: int  # 0 leaves a head out.
    slot_types: int
    by_likeness: bool = False

    def setup(self) -> None:
        if self.by_likeness:
            self.likeness = LikenessHead(self.intents)
        elif self.intents:
            self.intent_head = IntentHead(self.intents, self.encoder.dtype)
        if self.slot_types:
            tags = bio_tags([str(number) for number in range(self.slot_types)])
            self.emissions = dense(len(tags), None, self.encoder.dtype)
            self.crf = CRF(len(tags), crf.bio_constraints(tags))

    def __call__(self, words: WordBatch, noise: UInt32[Array, ""] | None = None) -> Scores:
        states = self.encoder(words, noise)
        if self.slot_types and self.is_initializing():
            self.crf.scores()  # Makes its parameters without tracing a loss.
        emissions = self.emissions(states).astype(jnp.float32) if self.slot_types else None
        if self.by_likeness:
            summaries = _unit(states.sum(axis=1, dtype=jnp.float32))
            return Scores(self.likeness(summaries), emissions, summaries)
        logits = self.intent_head(states) if self.intents else None
        return Scores(logits, emissions, jnp.zeros((states.shape[0], 0)))

    def tag(self, lattice: Lattice, k: int | None = None) -> Tagged:
        """The best path, or the best `k` with their probabilities, which are otherwise NaN."""
        emissions, lengths, allowed = lattice
        allowed = jnp.pad(allowed.repeat(2, axis=1), ((0, 0), (1, 0)), constant_values=True)
        emissions = jnp.where(allowed[:, None], emissions, -jnp.inf)
        if k is None:
            tags = self.crf.viterbi(emissions, lengths).tags[:, None]
            probability = jnp.full(tags.shape[:2], jnp.nan)
        else:
            tags, scores = self.crf.top_k(emissions, lengths, k)
            total = self.crf.log_partition(emissions, lengths)
            probability = jnp.minimum(jnp.exp(scores - total[:, None]), 1)
        posteriors = self.crf.bio_posteriors(emissions, tags, lengths)
        return Tagged(tags, span_ends(tags), posteriors, probability)
