"""Runs the fast pass, and redoes the batch in log space when that was not exact.

Arrays here have an axis of variants after time: the free scores and, given a mask, the masked ones.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxslu.crf import logspace, product
from jaxslu.crf.chain import Chain, finite
from jaxslu.crf.logspace import Posterior


class Solved(NamedTuple):
    """The result of either pass. They share their arrays, so that choosing one copies nothing."""

    messages: product.Messages
    moves: product.Moves
    used_exact: Array  # []: if set, `messages` starts with the fields of a `Posterior`

    @property
    def terms(self) -> Array:
        """[time, variants, ...]: they sum to the log-partition."""
        return self.messages.terms

    def marginals(self) -> Array:
        return jnp.where(
            self.used_exact, self.as_exact().marginals, product.marginals(self.messages)
        )

    def posterior(self) -> Posterior:
        fast = lambda: product.posterior(self.moves, self.messages)  # noqa: E731
        return lax.cond(self.used_exact, self.as_exact, fast)

    def expected_moves(self, transitions: Array, values: Array) -> Array:
        """The expected sum of `values[from, to]` along a path: [variants, ...]."""

        def exact(solved: Solved, values: Array) -> Array:
            return logspace.expected_moves(transitions, solved.as_exact(), values)

        def fast(solved: Solved, values: Array) -> Array:
            return product.expected_moves(solved.moves, solved.messages, values)

        # Without checkpoints, each branch of a gradient would fill the other's arrays with zeros.
        branches = (jax.checkpoint(branch, prevent_cse=False) for branch in (exact, fast))
        return lax.cond(self.used_exact, *branches, self, values)

    def as_exact(self) -> Posterior:
        """Meaningful only if `used_exact`."""
        return Posterior(*self.messages[:4])


def solve(chain: Chain, allowed: Array | None = None) -> Solved:
    """Forward and backward messages, with no derivatives."""
    chain = lax.stop_gradient(chain)
    scores, moves = _variants(chain, allowed), product.exponentiate(chain.transitions)
    peaks = _peaks(scores)
    fast, is_exact = product.forward_backward(
        scores - peaks[..., None], chain.is_last[:, None], moves
    )
    redo = _in_any_row(~is_exact)
    *arrays, scales = fast
    terms, *arrays = lax.cond(
        redo, lambda: list(in_log_space(chain, allowed, peaks)), lambda: arrays
    )
    terms = jnp.where(chain.is_real[:, None], terms + peaks, 0)
    return Solved(product.Messages._make([terms, *arrays, scales]), moves, redo)


def in_log_space(
    chain: Chain, allowed: Array | None = None, peaks: Array | None = None
) -> Posterior:
    """The slow pass. Its terms leave out each step's highest score."""
    scores = _variants(chain, allowed)
    scores -= (_peaks(scores) if peaks is None else peaks)[..., None]
    is_real = chain.is_real[:, None] & jnp.ones_like(scores[..., 0], bool)
    return logspace.forward_backward(scores, is_real, chain.transitions)


def _variants(chain: Chain, allowed: Array | None) -> Array:
    scores = chain.scores()[:, None]
    if allowed is None:
        return scores
    is_kept = (jnp.moveaxis(allowed, -2, 0) | ~chain.is_real[..., None])[:, None]
    is_free = lax.broadcasted_iota(jnp.int32, (1, 2, *[1] * (scores.ndim - 2)), 1) == 0
    return jnp.where(is_kept | is_free, scores, -jnp.inf)


def _peaks(scores: Array) -> Array:
    return finite(lax.stop_gradient(scores).max(-1))


@jax.custom_batching.custom_vmap
def _in_any_row(flag: Array) -> Array:
    """Never batched by a caller's `vmap`: a `cond` on a batched flag would run both branches."""
    return flag


@_in_any_row.def_vmap
def _in_any_row_batched(size: int, is_batched: Any, flags: Array) -> tuple[Array, bool]:
    return _in_any_row(flags.any()), False
