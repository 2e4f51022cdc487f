"""The BiLSTM encoder's network, as it is trained."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, Float, Int, UInt32

from jaxslu.batches.words import MAX_WORDS, WordBatch
from jaxslu.encoders.contract import EncoderNetwork
from jaxslu.models.dropout import dropout
from jaxslu.models.linear import dense
from jaxslu.models.lstm import BiLSTM


class CharCNN(nn.Module):
    """Filters of width 3 over a word's characters, each pooled to its maximum."""

    alphabet: int
    size: int
    filters: int

    @nn.compact
    def __call__(self, chars: Int[Array, "words characters"]) -> Float[Array, "words filters"]:
        real = (chars > 0)[..., None]
        embed = nn.Embed(self.alphabet + 1, self.size, embedding_init=_unit_uniform)
        padded = jnp.pad(jnp.where(real, embed(chars), 0), ((0, 0), (1, 1), (0, 0)))
        # As one matmul: XLA's gradient of so small a convolution is slow on the CPU.
        windows = jnp.concatenate([padded[:, :-2], padded[:, 1:-1], padded[:, 2:]], axis=-1)
        scores = dense(self.filters, "filters")(windows)
        return jnp.tanh(jnp.where(real, scores, -1e4).max(axis=1))


class BiLSTMNetwork(EncoderNetwork):
    """Word vectors come with the batch, so frozen and learned tables look the same from here."""

    alphabet: int
    char_size: int = 32
    char_filters: int = 32
    units: int = 300
    layers: int = 2
    input_dropout: float = 0.0
    dropout: float = 0.0
    sharded: bool = False  # Whether the batch is split over devices.
    recurrent = True

    @nn.compact
    def __call__(
        self, words: WordBatch, noise: UInt32[Array, ""] | None = None
    ) -> Float[Array, "batch time 2*units"]:
        """Word states, zero in the padding. `noise` seeds dropout; None turns it off."""
        index, distinct = words.index.T, words.distinct
        time, batch = (jnp.arange(size, dtype=jnp.uint32) for size in index.shape)
        mask = time[:, None].astype(jnp.int32) < words.lengths[None]
        places = time[:, None] + batch[None] * MAX_WORDS

        spelling = CharCNN(self.alphabet, self.char_size, self.char_filters, name="chars")
        states = jnp.concatenate(
            [distinct.vectors.astype(jnp.float32), spelling(distinct.chars)], axis=-1
        )
        # One mask for each distinct word lets the first layer project each word only once.
        states = dropout(
            states, self.input_dropout, jnp.arange(states.shape[0], dtype="uint32"), noise
        )
        if self.sharded:  # Every device would repeat that projection, then exchange its gradient.
            states = states[index]
        for layer in range(self.layers):
            lstm = BiLSTM(self.units, self.dtype, name=f"layer_{layer}")
            states = lstm(states, mask, index if states.ndim == 2 else None)
            noise = None if noise is None else noise + 1
            states = dropout(states, self.dropout, places, noise)
        return states.swapaxes(0, 1)


def _unit_uniform(key: Array, shape: Sequence[int], dtype: Any) -> Array:
    return jax.random.uniform(key, shape, dtype, minval=-1, maxval=1)
