"""Probabilities under the CRF. Their derivatives, of any order, go through log space."""

import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike

from jaxslu.crf import logspace, product
from jaxslu.crf.chain import Chain, finite, make_chain, not_negative
from jaxslu.crf.guarded import Solved, in_log_space, solve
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
    solved, fixed = solve(chain), lax.stop_gradient(chain)
    value = solved.of_redone(_entropy_of, (fixed.transitions,), chain.is_last[:, None])
    value = jnp.where(solved.redone[None], value, _entropy_by_products(fixed, solved))
    value = _with_derivatives(
        lambda own: _entropy_of(own.transitions, in_log_space(own), own.is_last[:, None]),
        value,
        chain,
    )
    return not_negative(value[0])


def _entropy_of(transitions: Array, found: Posterior, is_last: Array) -> Array:
    """The expected surprise of the last tag, and of each tag given the one after it."""
    surprise = jnp.where(is_last[..., None], -finite(found.leaving), 0)
    last = (found.marginals * surprise).sum((0, -1))
    return last + logspace.move_entropy(transitions, found)


def _entropy_by_products(chain: Chain, solved: Solved) -> Array:
    """The same sum taken apart. That is fast, but would cancel badly on the slow path's scores."""
    found = product.posterior(solved.moves, solved.messages)
    surprise = found.arriving.at[0].set(0) - finite(found.leaving)
    moves = product.expected_moves(solved.moves, solved.messages, finite(chain.transitions))
    return (found.marginals * surprise).sum((0, -1)) - moves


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
