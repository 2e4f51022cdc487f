"""Runs the fast pass, redoes it in log space when it was not exact, and differentiates both."""

from typing import Any, NamedTuple, NoReturn

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxslu.crf import logspace, product
from jaxslu.crf.chain import Chain, finite
from jaxslu.crf.logspace import Posterior


class Partition(NamedTuple):
    """A log-partition in two parts, so that two of them can be subtracted step by step."""

    terms: Array  # [time]: their sum is its value; they have no derivative
    slope: Array  # []: zero, with its derivative
    used_exact: Array  # []: whether the batch was redone in log space


@jax.custom_batching.custom_vmap
def _in_any_row(flag: Array) -> Array:
    """Its result is never batched: a `cond` on a batched flag would run both branches."""
    return flag


@_in_any_row.def_vmap
def _in_any_row_batched(size: int, is_batched: Any, flags: Array) -> tuple[Array, bool]:
    return _in_any_row(flags.any()), False


def _solve(chain: Chain) -> tuple[product.Messages, Array]:
    """The fields of `product.Messages`, or those of a `Posterior` if the flag is set."""
    chain = lax.stop_gradient(chain)
    messages, is_exact = product.forward_backward(chain)
    redo = _in_any_row(~is_exact)
    solved = lax.cond(
        redo, lambda: product.Messages(*logspace.forward_backward(chain)), lambda: messages
    )
    return solved, redo


def partition(chain: Chain) -> Partition:
    solved, redo = _solve(chain)
    # Any finite number would do, provided that `vmap` sees it vary with the row.
    anchor = finite(solved.terms[0])
    return Partition(solved.terms, _with_slope(anchor, chain, solved, redo) - anchor, redo)


@jax.custom_jvp
def _with_slope(value: Array, chain: Chain, solved: product.Messages, redo: Array) -> Array:
    return value


@_with_slope.defjvp
def _slope(primals: tuple, tangents: tuple) -> tuple[Array, Array]:
    """Linear in the tangents, so a whole batch's gradient of the transitions is one product."""
    value, chain, solved, redo = primals
    solved, change = _first_order_only(chain, solved), tangents[1]
    transitions = lax.stop_gradient(chain.transitions)
    with jax.named_scope("crf_gradient"):
        marginals = jnp.where(redo, solved.ratio, product.marginals(solved))
        slope = (marginals * change._replace(length=chain.length).scores()).sum()
        return value, slope + lax.cond(
            redo,
            lambda: logspace.expected_moves(transitions, Posterior(*solved), change.transitions),
            lambda: product.expected_moves(transitions, solved, change.transitions),
        )


@jax.custom_jvp
def _first_order_only(chain: Chain, solved: product.Messages) -> product.Messages:
    return solved


@_first_order_only.defjvp
def _refuse(primals: tuple, tangents: tuple) -> NoReturn:
    raise NotImplementedError(
        "the CRF's log-partition and losses have first derivatives only; crf.marginals, which is "
        "the log-partition's gradient by the emissions, can be differentiated"
    )


def posterior(chain: Chain) -> Posterior:
    solved, redo = _solve(chain)
    transitions = lax.stop_gradient(chain.transitions)
    found = lax.cond(
        redo, lambda: Posterior(*solved), lambda: product.posterior(transitions, solved)
    )
    return _with_derivatives(found, chain)


@jax.custom_jvp
def _with_derivatives(found: Posterior, chain: Chain) -> Posterior:
    return found


@_with_derivatives.defjvp
def _through_log_space(primals: tuple, tangents: tuple) -> tuple[Posterior, Posterior]:
    change = jax.jvp(logspace.forward_backward, primals[1:], tangents[1:])[1]
    return _with_derivatives(*primals), change
