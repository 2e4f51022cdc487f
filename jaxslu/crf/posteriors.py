"""Probabilities under the CRF. Their derivatives, of any order, go through log space."""

import jax
from jax import Array
from jax.typing import ArrayLike

from jaxslu.crf.chain import make_chain, over_rows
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
    return over_rows(posterior, make_chain(emissions, transitions, lengths, start, end)).marginals
