"""Runs the fast pass, redoes it in log space when it was not exact, and differentiates both."""

import functools
from typing import Any, NamedTuple, NoReturn

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxslu.crf import logspace, product
from jaxslu.crf.chain import Chain, finite
from jaxslu.crf.logspace import Posterior


class Partition(NamedTuple):
    """A log-partition in parts, so that two of them can be subtracted step by step."""

    terms: Array  # [time, variants, ...]: they sum to each variant's value, with no derivative
    slope: Array  # [...]: zero, with the derivative of the free variant less the masked one
    used_exact: Array  # []: whether the batch was redone in log space


class _Solved(NamedTuple):
    """Both passes keep their results in the same arrays, so that choosing one copies nothing."""

    messages: product.Messages
    moves: product.Moves
    used_exact: Array

    def as_posterior(self) -> Posterior:
        return Posterior(*self.messages[:4])


@jax.custom_batching.custom_vmap
def _in_any_row(flag: Array) -> Array:
    """Its result is never batched: a `cond` on a batched flag would run both branches."""
    return flag


@_in_any_row.def_vmap
def _in_any_row_batched(size: int, is_batched: Any, flags: Array) -> tuple[Array, bool]:
    return _in_any_row(flags.any()), False


def _variants(chain: Chain, allowed: Array | None) -> Array:
    """The free scores and, given a mask, the masked ones: [time, variants, ..., tags]."""
    scores = chain.scores()[:, None]
    if allowed is None:
        return scores
    is_kept = (jnp.moveaxis(allowed, -2, 0) | ~chain.is_real[..., None])[:, None]
    is_free = lax.broadcasted_iota(jnp.int32, (1, 2, *[1] * (scores.ndim - 2)), 1) == 0
    return jnp.where(is_kept | is_free, scores, -jnp.inf)


def _net(values: Array, axis: int) -> Array:
    """The free variant less the masked one, if there is one."""
    free, *masked = jnp.unstack(values, axis=axis)
    return free - masked[0] if masked else free


def _peaks(scores: Array) -> Array:
    return lax.stop_gradient(finite(scores.max(-1)))


def _in_log_space(chain: Chain, allowed: Array | None, peaks: Array) -> Posterior:
    scores = _variants(chain, allowed) - peaks[..., None]
    is_real = jnp.broadcast_to(chain.is_real[:, None], peaks.shape)
    return logspace.forward_backward(scores, is_real, chain.transitions)


def _solve(chain: Chain, allowed: Array | None) -> _Solved:
    chain = lax.stop_gradient(chain)
    scores, moves = _variants(chain, allowed), product.exponentiate(chain.transitions)
    peaks = _peaks(scores)
    fast, is_exact = product.forward_backward(
        scores - peaks[..., None], chain.is_last[:, None], moves
    )
    redo = _in_any_row(~is_exact)
    *arrays, scales = fast
    terms, *arrays = lax.cond(
        redo, lambda: list(_in_log_space(chain, allowed, peaks)), lambda: arrays
    )
    terms = jnp.where(chain.is_real[:, None], terms + peaks, 0)
    return _Solved(product.Messages(terms, *arrays, scales), moves, redo)


def partition(chain: Chain, allowed: Array | None = None) -> Partition:
    solved = _solve(chain, allowed)
    # Any finite number would do, provided that `vmap` sees it vary with the row.
    anchor = finite(solved.messages.terms[0, 0])
    slope = _with_slope(anchor, chain, solved) - anchor
    return Partition(solved.messages.terms, slope, solved.used_exact)


@jax.custom_jvp
def _with_slope(value: Array, chain: Chain, solved: _Solved) -> Array:
    return value


@_with_slope.defjvp
def _slope(primals: tuple, tangents: tuple) -> tuple[Array, Array]:
    """Linear in the tangents, so a whole batch's gradient of the transitions is one product."""
    value, chain, solved = primals
    chain, solved = _first_order_only(chain, solved)
    change: Chain = tangents[1]
    with jax.named_scope("crf_gradient"):
        marginals = jnp.moveaxis(_net(_marginals(solved), 1), 0, -2)
        is_real = jnp.moveaxis(chain.is_real, 0, -1)[..., None]
        last = jnp.maximum(chain.lengths - 1, 0)[..., None, None]
        at_end = jnp.take_along_axis(marginals, last, -2, mode="promise_in_bounds")[..., 0, :]
        slope = (marginals * jnp.where(is_real, change.emissions, 0)).sum((-2, -1))
        slope += product.dot(marginals[..., 0, :], change.start) + product.dot(at_end, change.end)
        return value, slope + _net(
            _expected_moves(chain.transitions, solved, change.transitions), 0
        )


def _marginals(solved: _Solved) -> Array:
    return jnp.where(
        solved.used_exact, solved.as_posterior().marginals, product.marginals(solved.messages)
    )


def _expected_moves(transitions: Array, solved: _Solved, values: Array) -> Array:
    def exact(solved: _Solved, values: Array) -> Array:
        return logspace.expected_moves(transitions, solved.as_posterior(), values)

    def fast(solved: _Solved, values: Array) -> Array:
        return product.expected_moves(solved.moves, solved.messages, values)

    # Without checkpoints, each branch would make the other's intermediate arrays too, as zeros.
    branches = (jax.checkpoint(branch, prevent_cse=False) for branch in (exact, fast))
    return lax.cond(solved.used_exact, *branches, solved, values)


@jax.custom_jvp
def _first_order_only(chain: Chain, solved: _Solved) -> tuple[Chain, _Solved]:
    return chain, solved


@_first_order_only.defjvp
def _refuse(primals: tuple, tangents: tuple) -> NoReturn:
    raise NotImplementedError(
        "the CRF's log-partition and losses have first derivatives only; crf.marginals, which is "
        "the log-partition's gradient by the emissions, can be differentiated"
    )


def posterior(chain: Chain) -> Posterior:
    solved = _solve(chain, None)
    found = lax.cond(
        solved.used_exact,
        solved.as_posterior,
        lambda: product.posterior(solved.moves, solved.messages),
    )
    return Posterior(*(part[:, 0] for part in _with_derivatives(found, chain)))


@jax.custom_jvp
def _with_derivatives(found: Posterior, chain: Chain) -> Posterior:
    return found


@_with_derivatives.defjvp
def _through_log_space(primals: tuple, tangents: tuple) -> tuple[Posterior, Posterior]:
    def solve(chain: Chain) -> Posterior:
        return _in_log_space(chain, None, _peaks(_variants(chain, None)))

    return _with_derivatives(*primals), jax.jvp(solve, primals[1:], tangents[1:])[1]
