"""Probabilities under the CRF. Their derivatives, of any order, go through log space."""

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from jaxslu.crf.chain import make_chain
from jaxslu.crf.guarded import posterior


@jax.jit
def marginals(
    emissions: ArrayLike,
    transitions: ArrayLike,
    lengths: ArrayLike,
    *,
    start: ArrayLike | None = None,
    end: ArrayLike | None = None,
) -> Array:
    """The probability of each tag at each step: [..., time, tags].

    It is 0 in the padding, and throughout a row with no permitted path.
    """
    chain = make_chain(emissions, transitions, lengths, start, end)
    return jnp.moveaxis(posterior(chain).marginals, 0, -2)
