"""Cross-entropy of the mark after each word."""

import dataclasses
from typing import Any

import jax.numpy as jnp
import optax
from jaxtyping import Array, Float, UInt32

from jaxslu.batches.words import Batch
from jaxslu.punctuation.network import Network


@dataclasses.dataclass(frozen=True)
class MarkLoss:
    network: Network

    def __call__(
        self, params: Any, batch: Batch, noise: UInt32[Array, ""]
    ) -> tuple[Float[Array, ""], dict[str, Float[Array, ""]]]:
        logits = self.network.apply({"params": params}, batch.words, noise)
        losses = optax.softmax_cross_entropy_with_integer_labels(logits, batch.targets)
        is_word = jnp.arange(losses.shape[1])[None] < batch.words.lengths[:, None]
        return jnp.mean(losses, where=is_word), {}
