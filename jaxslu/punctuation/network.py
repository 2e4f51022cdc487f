"""An encoder under a classifier of the gap after each word."""

import jax
import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, Float, UInt32

from jaxslu.batches.words import WordBatch
from jaxslu.encoders import EncoderNetwork
from jaxslu.models import BiLSTM, dense
from jaxslu.punctuation.labels import MARKS

HIDDEN, UNITS = 64, 128


class Network(nn.Module):
    encoder: EncoderNetwork

    @nn.compact
    def __call__(
        self, words: WordBatch, noise: UInt32[Array, ""] | None = None
    ) -> Float[Array, "batch time marks"]:
        states, dtype = self.encoder(words, noise), self.encoder.dtype
        if not self.encoder.recurrent:  # A small BERT knows words better than their order.
            context = BiLSTM(UNITS, dtype, name="context").over(states, words.lengths)
            states = jnp.concatenate([states, context], axis=-1)
        # A mark depends on the word after it as much as on the word before.
        before, after = jnp.split(dense(2 * HIDDEN, "sides", dtype)(states), 2, axis=-1)
        hidden = nn.relu(before + jnp.pad(after[:, 1:], ((0, 0), (0, 1), (0, 0))))
        return dense(len(MARKS), "marks", dtype)(hidden).astype(jnp.float32)

    def probabilities(self, words: WordBatch) -> Float[Array, "batch time marks"]:
        return jax.nn.softmax(self(words))
