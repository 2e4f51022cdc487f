"""The network of every family. Its weights come from a pretrained model, so they start at zero."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from flax import linen as nn
from jaxtyping import Array, Float, Int, UInt32

from jaxslu.batches.words import MAX_WORDS, WordBatch
from jaxslu.encoders.transformer.dense import Dense
from jaxslu.encoders.transformer.families import BUCKETS, Sizes
from jaxslu.models.dropout import dropout

States = Float[Array, "batch time size"]
Bias = Float[Array, "batch #heads #time time"]  # Of attention; it also hides the padding.


class BertEncoder(nn.Module):
    """A word's state is that of its first piece. The pieces' vectors come with the batch."""

    sizes: Sizes
    dropout: float = 0.0
    dtype: str = "float32"  # Of the matmuls. Weights, sums and the softmax stay float32.

    @nn.compact
    def __call__(self, words: WordBatch, noise: UInt32[Array, ""] | None = None) -> States:
        """Word states, zero in the padding. `noise` seeds dropout; None turns it off."""
        sizes, pieces = self.sizes, words.pieces
        assert pieces is not None
        batch, time = (jnp.arange(size) for size in words.index.shape)
        places = (time[None] + batch[:, None] * MAX_WORDS).astype(jnp.uint32)

        positions = self.param("positions", nn.initializers.zeros, (sizes.positions, sizes.size))
        states = words.distinct.vectors.astype(jnp.float32)[words.index] + positions[time][None]
        states = dropout(_norm(sizes, "norm")(states), self.dropout, places, noise)
        bias = jnp.where(time[None] < pieces.lengths[:, None], 0.0, -1e9)[:, None, None]
        if sizes.relative:
            distances = self.param("distances", nn.initializers.zeros, (BUCKETS, sizes.heads))
            bias += distances.T[None, :, _buckets(time[None] - time[:, None])]
        # One compiled layer serves for all of them. Only an accelerator gains from unrolling.
        layers = nn.scan(
            _Layer,
            variable_axes={"params": 0},
            split_rngs={"params": False},
            in_axes=(0, nn.broadcast, nn.broadcast),
            length=sizes.layers,
            unroll=1 if jax.default_backend() == "cpu" else sizes.layers,
        )(sizes, self.dropout, self.dtype, name="layers")
        noises = None if noise is None else noise + 1 + 2 * jnp.arange(sizes.layers, dtype="uint32")
        states, _ = layers(states, noises, bias, places)

        states = jnp.take_along_axis(states, pieces.firsts[..., None], axis=1)
        return jnp.where((time[None] < words.lengths[:, None])[..., None], states, 0)


class _Layer(nn.Module):
    sizes: Sizes
    dropout: float
    dtype: str

    @nn.compact
    def __call__(
        self,
        states: States,
        noise: UInt32[Array, ""] | None,
        bias: Bias,
        places: UInt32[Array, "batch time"],
    ) -> tuple[States, None]:
        sizes = self.sizes
        mixed = Dense(sizes.size, self.dtype, name="mix")(self._attend(states, bias))
        states = _norm(sizes, "mix_norm")(states + dropout(mixed, self.dropout, places, noise))

        hidden = _gelu(Dense(sizes.hidden, self.dtype, name="widen")(states))
        noise = None if noise is None else noise + 1
        change = dropout(
            Dense(sizes.size, self.dtype, name="narrow")(hidden), self.dropout, places, noise
        )
        return _norm(sizes, "narrow_norm")(states + change), None

    def _attend(self, states: States, bias: Bias) -> States:
        size, heads = self.sizes.size, self.sizes.heads
        projected = Dense(3 * size, self.dtype, name="project")(states).astype(self.dtype)
        queries, keys, values = (
            part.reshape(*states.shape[:2], heads, size // heads).swapaxes(1, 2)
            for part in jnp.split(projected, 3, axis=-1)
        )
        scores = (queries @ keys.swapaxes(2, 3)).astype(jnp.float32) * (size // heads) ** -0.5
        weights = jax.nn.softmax(scores + bias)
        return (weights.astype(self.dtype) @ values).swapaxes(1, 2).reshape(states.shape)


def _buckets(distances: Int[Array, "time time"]) -> Int[Array, "time time"]:
    """In each direction: one for each distance up to 8, then two for each doubling."""
    starts = np.ceil([*range(1, 8), *(8 * 2 ** (np.arange(8) / 2))]).astype(np.int32)
    steps = (abs(distances)[..., None] >= starts[None, None]).sum(axis=-1)
    return steps + BUCKETS // 2 * (distances > 0)


@functools.partial(jax.checkpoint, prevent_cse=False)
def _gelu(x: Array) -> Array:
    """Exact; `jax.nn.gelu` takes the slower erfc. Its parts cost more to keep than to redo."""
    return 0.5 * x * (1 + jax.lax.erf(x * 0.5**0.5))


def _norm(sizes: Sizes, name: str) -> nn.LayerNorm:
    return nn.remat(nn.LayerNorm, prevent_cse=False)(
        sizes.epsilon, use_fast_variance=False, name=name
    )
