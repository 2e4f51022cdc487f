"""The network of every family. Its weights come from a pretrained model, so they start at zero."""

import functools
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from flax import linen as nn
from jaxtyping import Array, Float, Int, UInt32

from jaxslu.batches.words import MAX_WORDS, WordBatch
from jaxslu.crf.chain import scan
from jaxslu.encoders.contract import EncoderNetwork
from jaxslu.encoders.transformer.families import BUCKETS, Sizes
from jaxslu.models.dropout import dropout
from jaxslu.models.params import Params
from jaxslu.models.products import project

States = Float[Array, "batch time size"]
Bias = Float[Array, "batch #heads #time time"]  # Of attention; it also hides the padding.


class TransformerNetwork(EncoderNetwork):
    """A word's state is that of its first piece. The pieces' vectors come with the batch."""

    sizes: Sizes
    dropout: float = 0.0

    @nn.compact
    def __call__(self, words: WordBatch, noise: UInt32[Array, ""] | None = None) -> States:
        """Word states, zero in the padding. `noise` seeds dropout; None turns it off."""
        sizes, pieces = self.sizes, words.pieces
        assert pieces is not None
        batch, time = (jnp.arange(size) for size in words.index.shape)
        places = (time[None] + batch[:, None] * MAX_WORDS).astype(jnp.uint32)

        positions = self.param("positions", nn.initializers.zeros, (sizes.positions, sizes.size))
        states = words.distinct.vectors.astype(jnp.float32)[words.index] + positions[time][None]
        norm = self.param("norm", lambda _: _blank_norm(sizes.size))
        states = dropout(_norm(sizes.epsilon, norm, states), self.dropout, places, noise)
        bias = jnp.where(time[None] < pieces.lengths[:, None], 0.0, -1e9)[:, None, None]
        if sizes.relative:
            distances = self.param("distances", nn.initializers.zeros, (BUCKETS, sizes.heads))
            bias += distances.T[None, :, _buckets(time[None] - time[:, None])]

        def advance(states: States, layer: tuple[Params, Array | None]) -> tuple[States, None]:
            drop = functools.partial(dropout, rate=self.dropout, places=places)
            return self._layer(states, bias, drop, *layer), None

        noises = None if noise is None else noise + 1 + 2 * jnp.arange(sizes.layers, dtype="uint32")
        layers = self.param("layers", lambda _: _blank_layers(sizes))
        # A CPU predicts faster in a rolled loop, whose gradient would fill stacks of saved arrays.
        loop = scan if noise is None else jax.lax.scan
        states, _ = loop(advance, states, (layers, noises), unroll=sizes.layers)

        states = jnp.take_along_axis(states, pieces.firsts[..., None], axis=1)
        return jnp.where((time[None] < words.lengths[:, None])[..., None], states, 0)

    @nn.nowrap
    def _layer(
        self, states: States, bias: Bias, drop: Callable, params: Params, noise: Array | None
    ) -> States:
        def linear(name: str, x: Array) -> Array:
            return project(x, params[name]["kernel"], params[name]["bias"], self.dtype)

        norm = functools.partial(_norm, self.sizes.epsilon)
        projected = linear("project", states).astype(self.dtype)
        mixed = linear("mix", _attend(projected, bias, self.sizes.heads))
        states = norm(params["mix_norm"], states + drop(mixed, noise=noise))
        change = linear("narrow", _gelu(linear("widen", states)))
        noise = None if noise is None else noise + 1
        return norm(params["narrow_norm"], states + drop(change, noise=noise))


def _attend(projected: Float[Array, "batch time 3*size"], bias: Bias, heads: int) -> States:
    queries, keys, values = (
        part.reshape(*part.shape[:2], heads, -1).swapaxes(1, 2)
        for part in jnp.split(projected, 3, axis=-1)
    )
    scores = (queries @ keys.swapaxes(2, 3)).astype(jnp.float32) * keys.shape[-1] ** -0.5
    attended = jax.nn.softmax(scores + bias).astype(values.dtype) @ values
    return attended.swapaxes(1, 2).reshape(*projected.shape[:2], -1)


def _buckets(distances: Int[Array, "time time"]) -> Int[Array, "time time"]:
    """In each direction: one for each distance up to 8, then two for each doubling."""
    starts = np.ceil([*range(1, 8), *(8 * 2 ** (np.arange(8) / 2))]).astype(np.int32)
    steps = (abs(distances)[..., None] >= starts[None, None]).sum(axis=-1)
    return steps + BUCKETS // 2 * (distances > 0)


@functools.partial(jax.checkpoint, prevent_cse=False)
def _gelu(x: Array) -> Array:
    """Exact; `jax.nn.gelu` takes the slower erfc. Its parts cost more to keep than to redo."""
    return 0.5 * x * (1 + jax.lax.erf(x * 0.5**0.5))


@functools.partial(jax.checkpoint, prevent_cse=False, static_argnums=0)
def _norm(epsilon: float, params: Params, x: States) -> States:
    x = x - x.mean(axis=-1, keepdims=True)
    x = x * jax.lax.rsqrt((x * x).mean(axis=-1, keepdims=True) + epsilon)
    return x * params["scale"][None, None] + params["bias"][None, None]


def _blank_norm(*shape: int) -> Params:
    return {"scale": jnp.zeros(shape), "bias": jnp.zeros(shape)}


def _blank_layers(sizes: Sizes) -> Params:
    size, hidden, count = sizes.size, sizes.hidden, sizes.layers
    shapes = {"project": (size, 3 * size), "mix": (size, size)}
    shapes |= {"widen": (size, hidden), "narrow": (hidden, size)}
    return {
        name: {"kernel": jnp.zeros((count, *shape)), "bias": jnp.zeros((count, shape[1]))}
        for name, shape in shapes.items()
    } | dict.fromkeys(("mix_norm", "narrow_norm"), _blank_norm(count, size))
