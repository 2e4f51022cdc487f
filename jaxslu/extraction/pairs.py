"""Scores every ordered pair of mentions: are they one entity, and how are they related?"""

from typing import Any, NamedTuple

import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, Float, Int, UInt32

from jaxslu.models import dense
from jaxslu.models.dropout import dropout

LINK = 0  # The output for coreference. Relation n is output n + 1.
_DISTANCES = (1, 2, 3, 4, 6, 9, 14, 22, 36, 64, 128)  # In tokens, where each bucket starts.
_RANKS = 4  # Mentions further apart in order than this are all alike.
_MOST_LOGIT = 30.0  # Keeps a sum of odds finite.


class Mentions(NamedTuple):
    """In text order, without overlap. A mention that ends at 0 is padding."""

    starts: Any  # Int[batch, mentions]
    ends: Any
    types: Any
    words: Any  # Int[batch, time]: equal words have equal numbers.


class PairScorer(nn.Module):
    """It sees two mentions and the words between them, but not where in a document they are."""

    types: int
    relations: int
    size: int
    dropout: float = 0.0

    @nn.compact
    def __call__(
        self,
        features: Float[Array, "batch time features"],
        mentions: Mentions,
        noise: UInt32[Array, ""] | None = None,
    ) -> Float[Array, "batch mentions mentions 1+relations"]:
        """Logits, with the head on axis 1 and the tail on axis 2."""
        starts, ends, types, _ = mentions
        time = jnp.arange(features.shape[1])[None, None]
        inside = ((starts[..., None] <= time) & (time < ends[..., None])).astype(jnp.float32)
        mean = inside / jnp.maximum(ends - starts, 1)[..., None]
        # Gathers as matmuls: their gradients are then no scatters, which a CPU does row by row.
        parts = [mean, starts[..., None] == time, ends[..., None] - 1 == time]
        one_hot = nn.one_hot(types, self.types)
        own = jnp.concatenate([*(part @ features for part in parts), one_hot], axis=-1)
        head, tail, left, right = jnp.split(dense(4 * self.size, "roles")(own), 4, axis=-1)

        follows = starts[:, None, :] > starts[:, :, None]  # The tail comes after the head.
        signals = [
            jnp.tanh(left)[:, :, None] * jnp.tanh(right)[:, None],
            self._between(features, mentions, follows),
            _layout(mentions, follows),
            _shared_words(mentions.words, inside, mean),
        ]
        hidden = dense(self.size, "pair")(jnp.concatenate(signals, axis=-1))
        hidden = drop(nn.relu(hidden + head[:, :, None] + tail[:, None]), self.dropout, noise)
        # Training starts this at how often each pair of types has each label.
        shape = (self.types, self.types, 1 + self.relations)
        prior = self.param("prior", nn.initializers.zeros, shape)
        logits = nn.Dense(shape[-1], kernel_init=nn.initializers.zeros, name="logits")(hidden)
        logits += jnp.einsum("bis,bjt,str->bijr", one_hot, one_hot, prior)
        return jnp.minimum(logits, _MOST_LOGIT)

    def _between(self, features: Array, mentions: Mentions, follows: Array) -> Array:
        """Cues summed over the words between two mentions; each order has cues of its own.

        Running sums make that one subtraction a pair, and the log lets one strong cue stand out.
        """
        cues = nn.relu(dense(2 * self.size, "cues")(features))
        time = jnp.arange(features.shape[1])[None, None]
        to_start, to_end = (
            jnp.split((time < edges[..., None]).astype(jnp.float32) @ cues, 2, axis=-1)
            for edges in (mentions.starts, mentions.ends)
        )
        forward = to_start[0][:, None] - to_end[0][:, :, None]
        backward = to_start[1][:, :, None] - to_end[1][:, None]
        return jnp.log1p(nn.relu(jnp.where(follows[..., None], forward, backward)))


def _layout(mentions: Mentions, follows: Array) -> Float[Array, "batch mentions mentions cases"]:
    """How far apart two mentions are, in tokens and in mentions, and in which order."""
    after = mentions.starts[:, None, :] - mentions.ends[:, :, None]
    gap = jnp.where(follows, after, after.swapaxes(1, 2))
    order = jnp.arange(gap.shape[1])
    rank = jnp.broadcast_to(jnp.abs(order[:, None] - order[None])[None], gap.shape)
    steps = [gap >= bound for bound in (0, *_DISTANCES)] + [rank > n + 1 for n in range(_RANKS)]
    far, side = jnp.stack(steps, axis=-1), follows[..., None]
    return jnp.concatenate([far & side, far & ~side], axis=-1).astype(jnp.float32)


def _shared_words(
    words: Int[Array, "batch time"], inside: Array, mean: Array
) -> Float[Array, "batch mentions mentions 5"]:
    """The share of each mention's words that the other has too, and whether that is all."""
    equal = (words[:, :, None] == words[:, None, :]).astype(jnp.float32)
    share = mean @ jnp.minimum(equal @ inside.swapaxes(1, 2), 1)
    whole = (share > 0.99).astype(jnp.float32)
    both = [share, share.swapaxes(1, 2), whole, whole.swapaxes(1, 2), whole * whole.swapaxes(1, 2)]
    return 3 * jnp.stack(both, axis=-1)  # These few inputs should weigh from the first step.


def entity_odds(
    odds: Float[Any, "*batch relations mentions mentions"],
    members: Float[Any, "*batch 1 mentions entities"],
) -> Float[Any, "*batch relations entities entities"]:
    """Any pair of their mentions may state how two entities are related, so the odds add up."""
    return members.swapaxes(-1, -2) @ odds @ members


def drop(values: Array, rate: float, noise: UInt32[Array, ""] | None) -> Array:
    places = jnp.arange(values[..., 0].size, dtype=jnp.uint32).reshape(values.shape[:-1])
    return dropout(values, rate, places, noise)
