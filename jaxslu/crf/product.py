"""The fast forward-backward pass: in probabilities, so that a step is one matrix product.

Probabilities underflow. Every forward message is therefore raised by a floor larger than all that
its step can have lost, which makes the pass an upper bound. The backward pass gives the share of
the total that came from the floors, and the result stands only if that is below one rounding.
"""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxslu.crf.chain import dot, finite, over_rows, scan, shifted
from jaxslu.crf.logspace import Posterior

# Each step can gain or lose 2e-7 of the marginals' mass. Longer rows are normalised again.
_STEADY_STEPS = 128
_TINY_WORK = 2048  # Multiplications a step.


class Messages(NamedTuple):
    terms: Array  # [time, ...]: they sum to the log-partition
    factors: Array  # [time, ..., tags]: the exponentiated scores
    leaving: Array  # [time, ..., tags]: the forward message, after the step's factors
    backward: Array  # [time, ..., tags]: the marginals divided by `leaving`; 0 in the padding
    scales: Array  # [time, ...]: what the forward message was multiplied by on arrival


class Moves(NamedTuple):
    weights: Array  # [from, to]: exp(transitions - top)
    top: Array  # []
    floor: Array  # []


def _unit(dtype: jnp.dtype) -> float:
    """What stands for probability 1. A large unit lets messages use both halves of the exponent."""
    return 2.0 ** (jnp.finfo(dtype).maxexp * 5 // 16)


def exponentiate(transitions: Array) -> Moves:
    """Weights so small that the gradient's product could overflow are left to the floor."""
    unit = _unit(transitions.dtype)
    top = finite(transitions.max())
    span = 2 * jnp.log(unit)
    is_small = transitions - top < -span
    dropped = jnp.exp(jnp.where(is_small, transitions, -jnp.inf).max() - top + span)
    underflow = 4 * len(transitions) * float(jnp.finfo(transitions.dtype).tiny) * unit
    return Moves(jnp.where(is_small, 0, jnp.exp(transitions - top)), top, underflow + dropped)


def _is_tiny(scores: Array) -> bool:
    """Whether calling the matrix library would cost more than a step's arithmetic."""
    tags = scores.shape[-1]
    work = math.prod(scores.shape[1:]) * tags
    return not jax.export.is_symbolic_dim(work) and tags <= 32 and work <= _TINY_WORK


def _fused_dot(vector: Array, matrix: Array) -> Array:
    return (vector[:, None] * matrix).sum(0)


def forward_backward(scores: Array, is_last: Array, moves: Moves) -> tuple[Messages, Array]:
    """The messages and which rows are exact, from scores [time, variants, ..., tags] to 0."""
    unit, floor = _unit(scores.dtype), moves.floor
    # Squaring reaches below the smallest number that `exp` can return.
    factors = (jnp.exp(scores / 2) * unit**0.5) ** 2
    # The extra column sums a message within the same product.
    summing = jnp.pad(moves.weights, ((0, 0), (0, 1)), constant_values=1)
    step_dot = _fused_dot if _is_tiny(scores) else dot

    def advance(moved: Array, factor: Array) -> tuple[Array, tuple[Array, Array]]:
        leaving = (moved[:-1] + floor) * (unit / (moved[-1] + floor)) * factor
        moved = step_dot(leaving, summing)
        return moved, (leaving, moved[-1] + floor)

    def retreat(moved: Array, step: tuple[Array, ...]) -> tuple[Array, Array]:
        factor, scale, closing = step
        return step_dot((moved + closing) * factor * scale, moves.weights.T), moved + closing

    def forward(factors: Array) -> tuple[Array, Array]:
        first = jnp.ones_like(factors, shape=len(summing) + 1)
        return scan(advance, first, factors)[1]

    def backward(*steps: Array) -> Array:
        nothing = jnp.zeros_like(steps[0][0])
        return scan(retreat, nothing, steps, reverse=True)[1]

    with jax.named_scope("crf_forward"):
        leaving, totals = over_rows(forward, factors)
    with jax.named_scope("crf_backward"):
        is_first = lax.broadcasted_iota(jnp.int32, totals.shape, 0) == 0
        scales = jnp.where(is_first, 0, unit / shifted(totals))
        closing = jnp.where(is_last, 1 / totals, 0)
        back = over_rows(backward, factors, scales, closing)
    with jax.named_scope("crf_guard"):
        share = floor * ((back * factors).sum(-1) * scales + closing).sum((0, 1))
    if jax.export.is_symbolic_dim(time := scores.shape[0]) or time > _STEADY_STEPS:
        mass = (back * leaving).sum(-1, keepdims=True)
        back /= jnp.where(mass == 0, 1, mass)
    terms = _log(totals) + jnp.where(is_first, 0, moves.top)
    return Messages(terms, factors, leaving, back, scales), share < jnp.finfo(scores.dtype).eps


def marginals(messages: Messages) -> Array:
    return messages.leaving * messages.backward


def expected_moves(moves: Moves, messages: Messages, values: Array) -> Array:
    """The expected sum of `values[from, to]` along a path: [...]. It transposes to one product."""
    # The select keeps an overflow on a forbidden move out of the gradient.
    weighted = jnp.where(moves.weights > 0, moves.weights * values, 0)
    onward = messages.backward * messages.factors * messages.scales[..., None]
    return (dot(messages.leaving[:-1], weighted) * onward[1:]).sum((0, -1))


def posterior(moves: Moves, messages: Messages) -> Posterior:
    totals = _log(messages.leaving.sum(-1, keepdims=True) + moves.floor)
    onward = _log(dot(messages.leaving, moves.weights) + moves.floor) + moves.top - totals
    leaving = _log(messages.leaving) - totals
    return Posterior(messages.terms, shifted(onward), leaving, marginals(messages))


def _log(message: Array) -> Array:
    """log(message / unit ** 2), where that quotient could underflow."""
    return 2 * jnp.log(jnp.sqrt(message) / _unit(message.dtype))
