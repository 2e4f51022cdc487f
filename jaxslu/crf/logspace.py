"""The forward-backward pass in log space: slow, exact on any scores, and safe to differentiate."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxslu.crf.chain import finite, over_rows


class Posterior(NamedTuple):
    """The distribution over paths, as a Markov chain that runs backwards.

    Given tag j at step t, the tag before is i with log-probability
    `leaving[t - 1, i] + transitions[i, j] - arriving[t, j]`.
    """

    terms: Array  # [time, ...]: they sum to the log-partition
    arriving: Array  # [time, ..., tags]: the forward message before the step's scores; finite
    leaving: Array  # [time, ..., tags]: the same after them, normalised
    marginals: Array  # [time, ..., tags]: 0 in the padding, and in a row with no permitted path


@jax.custom_jvp
def _log_dot(vector: Array, matrix: Array) -> Array:
    """log(exp(vector) @ exp(matrix)), a tag at a time, so that no row holds tags x tags numbers."""

    def add(total: Array, tag: tuple[Array, Array]) -> tuple[Array, None]:
        return jnp.logaddexp(total, tag[0] + tag[1]), None

    return lax.scan(add, jnp.full_like(vector, -jnp.inf, shape=matrix.shape[1]), (vector, matrix))[
        0
    ]


@_log_dot.defjvp
def _log_dot_jvp(primals: tuple, tangents: tuple) -> tuple[Array, Array]:
    """Autodiff would store every tag's partial sum, and give NaN where all of them are `-inf`."""
    result = _log_dot(*primals)

    @jax.checkpoint
    def share(score: Array, row: Array, score_change: Array, row_change: Array) -> Array:
        return jnp.exp(score + row - finite(result)) * (score_change + row_change)

    def add(total: Array, tag: tuple[Array, ...]) -> tuple[Array, None]:
        return total + share(*tag), None

    return result, lax.scan(add, jnp.zeros_like(result), (*primals, *tangents))[0]


def forward_backward(scores: Array, is_real: Array, transitions: Array) -> Posterior:
    """Runs both directions in one scan, on scores [time, ..., tags] of at most 0."""

    def one_way(scores: Array, is_real: Array, transitions: Array) -> tuple[Array, Array]:
        # The extra column sums a message within the same product.
        summing = jnp.pad(transitions, ((0, 0), (0, 1)))

        @jax.checkpoint
        def advance(arriving: Array, step: tuple[Array, Array]) -> tuple[Array, tuple]:
            moved = _log_dot(arriving + step[0], summing)
            return jnp.where(step[1], moved[:-1] - finite(moved[-1]), 0), (arriving, moved[-1])

        return lax.scan(advance, jnp.zeros_like(scores[0]), (scores, is_real))[1]

    def both_ways(scores: Array, is_real: Array) -> tuple[Array, Array, Array]:
        arriving, terms = jax.vmap(one_way, (1, 1, 0), 1)(
            jnp.stack([scores, scores[::-1]], 1),
            jnp.stack([is_real, is_real[::-1]], 1),
            jnp.stack([transitions, transitions.T]),
        )
        return terms[:, 0], arriving[:, 0], arriving[::-1, 1]

    with jax.named_scope("crf_logspace"):
        terms, arriving, returning = over_rows(both_ways, scores, is_real)
        leaving = arriving + scores - finite(terms)[..., None]
        joint = jnp.where(is_real[..., None], leaving + returning, -jnp.inf)
        mass = jnp.exp(joint - lax.stop_gradient(finite(joint.max(-1, keepdims=True))))
        total = mass.sum(-1, keepdims=True)
        return Posterior(terms, finite(arriving), leaving, mass / jnp.where(total == 0, 1, total))


def log_given(leaving: Array, move: Array, arriving: Array) -> Array:
    """The log-probability of a tag given the next. It is capped for the padding's sake."""
    return jnp.minimum(leaving + move - arriving, 0)


def expected_moves(transitions: Array, values: Array, posterior: Posterior) -> Array:
    """The expected sum of `values[from, to]` along a path: [...]."""
    return _expectation(transitions, posterior, values, lambda _, row: row)


def move_entropy(transitions: Array, posterior: Posterior) -> Array:
    """The expected surprise of each tag given the next: all the entropy but the last tag's."""
    return _expectation(transitions, posterior, transitions, lambda given, _: -finite(given))


def _expectation(
    transitions: Array, posterior: Posterior, rows: Array, value: Callable[[Array, Array], Array]
) -> Array:
    """Sums `value(log_given, rows[from])` over a path's moves, a source tag at a time."""
    rank = posterior.leaving.ndim

    @jax.checkpoint
    def out_of(tag: Array, row: Array) -> Array:
        leaving = lax.dynamic_index_in_dim(posterior.leaving, tag, -1)
        moves = lax.broadcast_to_rank(transitions[tag], rank)
        given = log_given(leaving[:-1], moves, posterior.arriving[1:])
        pairs = posterior.marginals[1:] * jnp.exp(given)
        return (pairs * value(given, lax.broadcast_to_rank(row, rank))).sum((0, -1))

    def add(total: Array, tag: tuple[Array, Array]) -> tuple[Array, None]:
        return total + out_of(*tag), None

    return lax.scan(add, jnp.zeros_like(posterior.terms[0]), (jnp.arange(len(rows)), rows))[0]
