"""The forward-backward pass in log space: slow, exact on any scores, and safe to differentiate."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxslu.crf.chain import Chain, finite


class Posterior(NamedTuple):
    """The distribution over paths, as a Markov chain that runs backwards.

    Given tag j at step t, the tag before is i with log-probability
    `leaving[t - 1, i] + transitions[i, j] - arriving[t, j]`.
    """

    terms: Array  # [time]: they sum to the log-partition
    arriving: Array  # [time, tags]: the forward message before the step's emissions; finite
    leaving: Array  # [time, tags]: the same after them
    marginals: Array  # [time, tags]: 0 in the padding, and in a row with no permitted path


def _logsumexp(scores: Array) -> Array:
    """Unlike JAX's own, it has a zero gradient when every score is `-inf`."""
    peak = lax.stop_gradient(scores.max())
    is_empty = peak == -jnp.inf
    total = jnp.exp(scores - jnp.where(is_empty, 0, peak)).sum()
    return jnp.log(jnp.where(is_empty, 1, total)) + peak


def forward_backward(chain: Chain) -> Posterior:
    """Takes one tag at a time, so that no row ever holds tags x tags numbers."""

    @jax.checkpoint
    def forward(arriving: Array, scores: Array) -> tuple[Array, tuple]:
        term = _logsumexp(arriving + scores)
        leaving = arriving + scores - finite(term)
        into = jax.checkpoint(lambda column: _logsumexp(leaving + column))
        return lax.map(into, chain.transitions.T), (term, finite(arriving), leaving)

    @jax.checkpoint
    def backward(later: tuple[Array, Array], step: tuple) -> tuple[tuple, Array]:
        marginals, next_arriving = later
        arriving, leaving, is_last = step
        out_of = jax.checkpoint(lambda x: (marginals * jnp.exp(x[0] + x[1] - next_arriving)).sum())
        mass = jnp.where(is_last, jnp.exp(leaving), lax.map(out_of, (leaving, chain.transitions)))
        total = mass.sum()
        marginals = mass / jnp.where(total == 0, 1, total)
        return (marginals, arriving), marginals

    with jax.named_scope("crf_logspace"):
        scores = chain.scores()
        zeros = jnp.zeros_like(scores[0])
        _, (terms, arriving, leaving) = lax.scan(forward, zeros, scores)
        steps = arriving, leaving, chain.steps == chain.length - 1
        _, marginals = lax.scan(backward, (zeros, zeros + jnp.inf), steps, reverse=True)
    return Posterior(jnp.where(chain.is_real, terms, 0), arriving, leaving, marginals)


def expected_moves(transitions: Array, posterior: Posterior, values: Array) -> Array:
    """The expected sum of `values[from, to]` along a path, one source tag at a time."""

    @jax.checkpoint
    def out_of(tag: tuple[Array, Array, Array]) -> Array:
        leaving, scores, values = tag
        given = jnp.exp(leaving[:-1, None] + scores[None] - posterior.arriving[1:])
        return ((posterior.marginals[1:] * given).sum(0) * values).sum()

    return lax.map(out_of, (posterior.leaving.T, transitions, values)).sum()
