"""Probabilities under the CRF. Their derivatives, of any order, go through log space."""

import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike

from jaxslu.crf import logspace
from jaxslu.crf.chain import Chain, finite, make_chain, not_negative
from jaxslu.crf.guarded import in_log_space, solve
from jaxslu.crf.logspace import Posterior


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


@jax.jit
def entropy(
    emissions: ArrayLike,
    transitions: ArrayLike,
    lengths: ArrayLike,
    *,
    start: ArrayLike | None = None,
    end: ArrayLike | None = None,
) -> Array:
    """The entropy of the distribution over paths, in nats: [...]. 0 where there is no path."""
    chain = make_chain(emissions, transitions, lengths, start, end)
    solved, fixed = solve(chain), lax.stop_gradient(chain.transitions)
    value = _entropy(solved.posterior(), solved.expected_moves(fixed, finite(fixed)))
    return not_negative(_with_derivatives(_entropy_in_log_space, value, chain)[0])


def _entropy(found: Posterior, move_score: Array) -> Array:
    """Sums the expected surprise of the last tag, and of each tag given the one after it."""
    surprise = found.arriving.at[0].set(0) - finite(found.leaving)
    return (found.marginals * surprise).sum(-1).sum(0) - move_score


def _entropy_in_log_space(chain: Chain) -> Array:
    found, transitions = in_log_space(chain), chain.transitions
    return _entropy(found, logspace.expected_moves(transitions, found, finite(transitions)))


def posterior(chain: Chain) -> Posterior:
    found = _with_derivatives(in_log_space, solve(chain).posterior(), chain)
    return Posterior._make(part[:, 0] for part in found)


@functools.partial(jax.custom_jvp, nondiff_argnums=(0,))
def _with_derivatives(slow: Callable[[Chain], Any], value: Any, chain: Chain) -> Any:
    """`value`, with the derivatives of `slow(chain)`."""
    return value


@_with_derivatives.defjvp
def _tangent(slow: Callable[[Chain], Any], primals: tuple, tangents: tuple) -> tuple[Any, Any]:
    return _with_derivatives(slow, *primals), jax.jvp(slow, primals[1:], tangents[1:])[1]
