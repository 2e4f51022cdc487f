"""Dropout whose mask depends on where a value is, not on the shape around it.

The hash fuses with its neighbours, where `jax.random` would be a loop of its own on the CPU.
"""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, UInt32

from jaxslu.batches.noise import random_bits, scramble


def dropout(
    values: Float[Array, "*rows size"],
    rate: float,
    places: UInt32[Array, "*rows"],
    noise: UInt32[Array, ""] | None,
) -> Float[Array, "*rows size"]:
    """`places` gives each row a number of its own. Without `noise` nothing is dropped."""
    if noise is None or rate == 0:
        return values
    rows = random_bits(scramble(noise), places)
    columns = jnp.arange(values.shape[-1], dtype=jnp.uint32)
    bits = random_bits(rows[..., None], columns.reshape(*[1] * rows.ndim, -1))
    return jnp.where(bits >= np.uint32(rate * 2**32), values * (1 / (1 - rate)), 0)
