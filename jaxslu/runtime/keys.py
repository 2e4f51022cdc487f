"""A random key for first weights. With JAX's own generators, those take seconds to compile."""

import math

import jax
import jax.numpy as jnp
from jax.extend.random import define_prng_impl
from jaxtyping import Array, Key, UInt32

from jaxslu.batches.noise import random_bits, scramble


def quick_key(seed: int | Array) -> Key[Array, ""]:
    """It gives 32 bits at a time."""
    return jax.random.key(seed, impl=_HASH)


def _bits(key: UInt32[Array, " 2"], width: int, shape: tuple[int, ...]) -> UInt32[Array, "..."]:
    if width != 32:
        raise NotImplementedError(f"first weights are float32, and need 32 bits, not {width}")
    # With one round, the numbers of any two keys would be shifts of one sequence.
    places = jnp.arange(math.prod(shape), dtype=jnp.uint32)
    return scramble(random_bits(key[0], places) ^ key[1]).reshape(shape)


def _fold_in(key: UInt32[Array, " 2"], data: int | Array) -> UInt32[Array, " 2"]:
    return random_bits(key, jnp.full(key.shape, data, jnp.uint32))


_HASH = define_prng_impl(
    key_shape=(2,),
    seed=lambda seed: _fold_in(scramble(jnp.array([1, 2], jnp.uint32)), seed),
    split=lambda key, shape: _bits(key[::-1], 32, (*shape, 2)),
    random_bits=_bits,
    fold_in=_fold_in,
    name="hash",
    tag="hash",
)
