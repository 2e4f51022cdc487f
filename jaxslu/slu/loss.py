"""The three-term intent loss and the marginalised CRF loss."""

import dataclasses
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, UInt32

from jaxslu.batches.words import Batch
from jaxslu.data.vocabulary import allowed_tags
from jaxslu.slu.network import Network
from jaxslu.slu.sampler import Targets

Scalars = dict[str, Float[Array, ""]]


@dataclasses.dataclass(frozen=True)
class RobustLoss:
    """Every recipe is this loss: the weights of its terms come with the rows."""

    network: Network
    paired: bool  # Whether each even row is a transcript, and the next one its hypothesis.

    def __call__(
        self, params: Any, batch: Batch, noise: UInt32[Array, ""]
    ) -> tuple[Float[Array, ""], Scalars]:
        return self.network.apply({"params": params}, batch, noise, method=self._loss)  # type: ignore[return-value]

    def _loss(self, network: Network, batch: Batch, noise: Array) -> tuple[Array, Scalars]:
        (logits, emissions, _), targets = network(batch.words, noise), batch.targets
        losses, notes = {}, {}
        if logits is not None:
            losses = intent_losses(logits, targets, self.paired)
        if emissions is not None:
            allowed = allowed_tags(targets.tags, emissions.shape[-1])
            nll, exact = network.crf.marginal_nll_with_fallback(
                emissions, allowed, batch.words.lengths
            )
            losses["slot_loss"] = jnp.mean(targets.slot_weights * nll)
            notes["crf_exact_path"] = exact.astype(jnp.float32)
        return jnp.asarray(sum(losses.values())), losses | notes


def intent_losses(logits: Float[Array, "batch intents"], targets: Targets, paired: bool) -> Scalars:
    """ε1·CE(y, X) + ε2·CE(y, A) and, for pairs, ε3·KL(p(·|A) ‖ p(·|X))."""
    log_p = jax.nn.log_softmax(logits)
    cross_entropy = -jnp.sum(jax.nn.one_hot(targets.intents, logits.shape[-1]) * log_p, axis=-1)
    losses = {"intent_loss": jnp.mean(targets.intent_weights * cross_entropy)}
    if paired:
        said, heard = log_p.reshape(-1, 2, logits.shape[-1]).swapaxes(0, 1)
        divergence = jnp.sum(jnp.exp(heard) * (heard - said), axis=-1)
        losses["kl_loss"] = jnp.sum(targets.kl_weights[1::2] * divergence) / len(logits)
    return losses
