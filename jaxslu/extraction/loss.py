"""The sum of three losses: of the mentions' tags, of coreference and of relations."""

import dataclasses
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, UInt32

from jaxslu.batches.words import Batch
from jaxslu.data.vocabulary import allowed_tags
from jaxslu.extraction.network import Network, Text
from jaxslu.extraction.pairs import LINK, Mentions, entity_odds

Scalars = dict[str, Float[Array, ""]]


class Targets(NamedTuple):
    shapes: Any  # Int[batch, time]
    tags: Any  # Int[batch, time], UNKNOWN_TAG where any tag will do.
    mentions: Mentions
    entities: Any  # Int[batch, mentions]: each one's entity, numbered within its row.
    related: Any  # Bool[batch, relations, entities, entities]
    weights: Any  # Float[batch]


@dataclasses.dataclass(frozen=True)
class ExtractionLoss:
    """Pairs are scored on the annotated mentions, or on what was heard in their place."""

    network: Network

    def __call__(
        self, params: Any, batch: Batch, noise: UInt32[Array, ""]
    ) -> tuple[Float[Array, ""], Scalars]:
        terms: Any = self.network.apply({"params": params}, batch, noise, method=_row_losses)
        losses = {name: jnp.mean(batch.targets.weights * rows) for name, rows in terms.items()}
        return jnp.asarray(sum(losses.values())), losses


def _row_losses(network: Network, batch: Batch, noise: Array) -> dict[str, Array]:
    targets = batch.targets
    features, emissions = network.encode(Text(batch.words, targets.shapes), noise)
    allowed = allowed_tags(targets.tags, emissions.shape[-1])
    logits = network.pair((features, targets.mentions), noise)
    return {
        "mention_loss": network.crf.marginal_nll(emissions, allowed, batch.words.lengths),
        "coreference_loss": link_loss(logits[..., LINK], targets),
        "relation_loss": relation_loss(logits[..., LINK + 1 :], targets),
    }


def link_loss(
    logits: Float[Array, "batch mentions mentions"], targets: Targets
) -> Float[Array, " batch"]:
    """Cross-entropy of whether each mention is of the same entity as each earlier one."""
    same = targets.entities[:, :, None] == targets.entities[:, None, :]
    earlier = jnp.tri(logits.shape[1], k=-1, dtype=bool)[None]
    counted = earlier & (targets.mentions.ends > 0)[:, :, None]
    return jnp.sum(jax.nn.softplus(jnp.where(same, -logits, logits)), (1, 2), where=counted)


def relation_loss(
    logits: Float[Array, "batch mentions mentions relations"], targets: Targets
) -> Float[Array, " batch"]:
    """Cross-entropy of each relation between each two different entities."""
    slots = logits.shape[1]
    members = jax.nn.one_hot(jnp.where(targets.mentions.ends > 0, targets.entities, -1), slots)
    # An entity that is only padding has odds of 0, and so no loss.
    odds = entity_odds(jnp.exp(logits).transpose(0, 3, 1, 2), members[:, None])
    losses = jnp.log1p(odds) - jnp.log(jnp.where(targets.related, odds + 1e-30, 1))
    return jnp.sum(losses, (1, 2, 3), where=~jnp.eye(slots, dtype=bool)[None, None])
