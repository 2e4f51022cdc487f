"""The fast forward-backward pass: probabilities, so that a step is one matrix product.

Probabilities underflow. Every message is therefore raised by a floor larger than all that its
step can have lost, which makes the pass an upper bound. The backward pass then gives the share
of the total that came from the floors, and the result stands only if that is below one rounding.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxslu.crf.chain import Chain, finite
from jaxslu.crf.logspace import Posterior


class Messages(NamedTuple):
    """A forward-backward pass in unnormalised probabilities.

    The posterior of tag i at one step and tag j at the next is
    `leaving[t, i] * weight[i, j] * ratio[t + 1, j]`.
    """

    terms: Array  # [time], always logarithms: they sum to the log-partition
    arriving: Array  # [time, tags]: the forward message before the step's emissions
    leaving: Array  # [time, tags]: the same after them
    ratio: Array  # [time, tags]: the marginal divided by `arriving`; nothing in the padding


def _unit(dtype: jnp.dtype) -> float:
    """What stands for probability 1. A large unit lets messages use both halves of the exponent."""
    return 2.0 ** (jnp.finfo(dtype).maxexp * 5 // 16)


def _dot(vector: Array, matrix: Array) -> Array:
    return jnp.dot(vector, matrix, precision=lax.Precision.HIGHEST)


def _weights(transitions: Array) -> tuple[Array, Array, Array]:
    """exp(transitions - top), top, and the floor.

    Weights so small that the gradient's matrix product could overflow are left to the floor.
    """
    unit = _unit(transitions.dtype)
    top = finite(transitions.max())
    roots = jnp.exp((transitions - top) / 2) * unit
    is_small = roots < 1
    dropped = jnp.where(is_small, roots, 0).max() ** 2
    underflow = 4 * len(transitions) * float(jnp.finfo(transitions.dtype).tiny) * unit
    return jnp.where(is_small, 0, jnp.exp(transitions - top)), top, underflow + dropped


def forward_backward(chain: Chain) -> tuple[Messages, Array]:
    """The messages, and whether they are exact."""
    dtype = chain.emissions.dtype
    unit = _unit(dtype)
    weights, top, floor = _weights(chain.transitions)
    scores = chain.scores()
    peaks = finite(scores.max(1))
    # Squaring reaches below the smallest number that `exp` can return.
    factors = (jnp.exp((scores - peaks[:, None]) / 2) * unit**0.5) ** 2

    def forward(carry: tuple[Array, Array], factor: Array) -> tuple[tuple, tuple]:
        arriving, total = carry
        leaving = arriving * (unit / total) * factor
        total = leaving.sum() + floor
        return (_dot(leaving, weights) + floor, total), (arriving, leaving, total)

    def backward(ratio: Array, step: tuple[Array, Array, Array]) -> tuple[Array, Array]:
        arriving, leaving, closing = step
        ratio = leaving * (_dot(ratio, weights.T) + closing) / arriving
        return ratio, ratio

    with jax.named_scope("crf_forward"):
        first = jnp.ones_like(factors[0]), jnp.ones_like(peaks[0])
        _, (arriving, leaving, totals) = lax.scan(forward, first, factors)
    with jax.named_scope("crf_backward"):
        closing = jnp.where(chain.steps == chain.length - 1, 1 / totals, 0)
        nothing = jnp.zeros_like(factors[0])
        _, ratio = lax.scan(backward, nothing, (arriving, leaving, closing), reverse=True)
    with jax.named_scope("crf_guard"):
        is_exact = floor * (ratio[1:].sum() + closing.sum()) < jnp.finfo(dtype).eps
    mass = jnp.where(chain.is_real, (ratio * arriving).sum(1), 1)
    terms = 2 * jnp.log(jnp.sqrt(totals) / unit) + peaks + jnp.where(chain.steps > 0, top, 0)
    return Messages(
        jnp.where(chain.is_real, terms, 0), arriving, leaving, ratio / mass[:, None]
    ), is_exact


def marginals(messages: Messages) -> Array:
    return messages.ratio * messages.arriving


def expected_moves(transitions: Array, messages: Messages, values: Array) -> Array:
    """The expected sum of `values[from, to]` along a path. Its transpose is one matrix product."""
    weights = _weights(transitions)[0]
    # The select keeps an overflow on a forbidden move out of the gradient.
    weighted = jnp.where(weights > 0, weights * values, 0)
    return (_dot(messages.leaving[:-1], weighted) * messages.ratio[1:]).sum()


def posterior(transitions: Array, messages: Messages) -> Posterior:
    """The same messages as `logspace` would give them."""
    unit = _unit(transitions.dtype)
    arriving = 2 * jnp.log(jnp.sqrt(messages.arriving) / unit) + finite(transitions.max())
    leaving = 2 * jnp.log(jnp.sqrt(messages.leaving) / unit)
    return Posterior(messages.terms, arriving, leaving, marginals(messages))
