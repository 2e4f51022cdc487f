"""Dropout whose mask depends on where a value is, not on the shape around it.

Padding, the number of devices and the other members of a sweep therefore change nothing. The
hash also fuses with its neighbours, where `jax.random` would be a loop of its own on the CPU.
"""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, UInt32

_GOLDEN = np.uint32(0x9E3779B9)


def dropout(
    values: Float[Array, "*rows size"],
    rate: float,
    places: UInt32[Array, "*rows"],
    noise: UInt32[Array, ""] | None,
) -> Float[Array, "*rows size"]:
    """`places` gives each row a number of its own. Without `noise` nothing is dropped."""
    if noise is None or rate == 0:
        return values
    rows = _scramble(places * _GOLDEN + _scramble(noise))
    bits = _scramble(rows[..., None] + jnp.arange(values.shape[-1], dtype=jnp.uint32) * _GOLDEN)
    return jnp.where(bits >= np.uint32(rate * 2**32), values * (1 / (1 - rate)), 0)


def _scramble(bits: UInt32[Array, "*any"]) -> UInt32[Array, "*any"]:
    """Two rounds of xor-shift and multiply, with MurmurHash3's constants."""
    bits = (bits ^ (bits >> 16)) * np.uint32(0x85EBCA6B)
    return (bits ^ (bits >> 13)) * np.uint32(0xC2B2AE35)
