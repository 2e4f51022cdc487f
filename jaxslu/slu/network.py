"""One encoder under an intent head, a CRF slot head, or both."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from flax import linen as nn
from jax import lax
from jaxtyping import Array, Float, Int, UInt32

from jaxslu import crf
from jaxslu.batches.words import WordBatch
from jaxslu.data.vocabulary import bio_tags
from jaxslu.models import CRF, IntentHead
from jaxslu.models.encoder import dense


class Scores(NamedTuple):
    """None for a head that the network lacks."""

    intents: Float[Array, "batch intents"] | None
    emissions: Float[Array, "batch time tags"] | None


class Decoded(NamedTuple):
    """None for a head that the network lacks."""

    intent: Any = None  # Int[batch]
    intent_probability: Any = None  # Float[batch]
    tags: Any = None  # Int[batch, time]: the best path.
    ends: Any = None  # Int[batch, time]: where a slot that begins at this word ends,
    slot_probability: Any = None  # Float[batch, time]: and the posterior of exactly that slot.


class Network(nn.Module):
    encoder: Any  # One of `jaxslu.models`.
    intents: int  # 0 leaves a head out.
    slot_types: int

    def setup(self) -> None:
        if self.intents:
            self.intent_head = IntentHead(self.intents, self.encoder.dtype)
        if self.slot_types:
            tags = bio_tags([str(number) for number in range(self.slot_types)])
            self.emissions = dense(len(tags), None, self.encoder.dtype)
            self.crf = CRF(len(tags), crf.bio_constraints(tags))

    def __call__(self, words: WordBatch, noise: UInt32[Array, ""] | None = None) -> Scores:
        states = self.encoder(words, noise)
        if self.slot_types and self.is_initializing():
            self.crf.scores()  # Makes its parameters without tracing a loss.
        return Scores(
            self.intent_head(states) if self.intents else None,
            self.emissions(states).astype(jnp.float32) if self.slot_types else None,
        )

    def decode(self, words: WordBatch, posteriors: bool = True) -> Decoded:
        """Without `posteriors` it compiles in half the time, and they are all NaN."""
        logits, emissions = self(words)
        decoded = Decoded()
        if logits is not None:
            decoded = Decoded(logits.argmax(-1), jax.nn.softmax(logits).max(-1))
        if emissions is not None:
            tags = self.crf.viterbi(emissions, words.lengths).tags
            begins = jnp.broadcast_to(jnp.arange(tags.shape[1]), tags.shape)
            spans = crf.Spans(begins, _span_ends(tags), first=tags, inside=tags + 1)
            probability = jnp.full(tags.shape, jnp.nan)
            if posteriors:
                probability = self.crf.span_posterior(emissions, spans, words.lengths)
            decoded = decoded._replace(tags=tags, ends=spans.end, slot_probability=probability)
        return decoded


def _span_ends(tags: Int[Array, "batch time"]) -> Int[Array, "batch time"]:
    """For each word, the next one that is not tagged I."""
    following = jnp.pad(tags[:, 1:], ((0, 0), (0, 1)))
    continues, time = (following > 0) & (following % 2 == 0), tags.shape[1]
    return lax.cummin(jnp.where(continues, time, jnp.arange(1, time + 1)[None]), 1, reverse=True)
