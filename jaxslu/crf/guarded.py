"""Runs the fast pass, and redoes in log space the rows for which that was not exact.

Arrays here have an axis of variants after time: the free scores and, given a mask, the masked ones.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxslu.crf import logspace, product
from jaxslu.crf.chain import Chain, finite
from jaxslu.crf.logspace import Posterior
from jaxslu.crf.rows import only_rows, redo_rows


class Solved(NamedTuple):
    """Each row's result from either pass. They share their arrays, so nothing is copied."""

    messages: product.Messages
    moves: product.Moves
    redone: Array  # [...]: for these rows, `messages` starts with the fields of a `Posterior`

    @property
    def terms(self) -> Array:
        """[time, variants, ...]: they sum to the log-partition."""
        return self.messages.terms

    def marginals(self) -> Array:
        return self._choose(self._as_slow().marginals, product.marginals(self.messages))

    def posterior(self) -> Posterior:
        fast = product.posterior(self.moves, self.messages)
        return Posterior(self.terms, *map(self._choose, self._as_slow()[1:], fast[1:]))

    def expected_moves(self, transitions: Array, values: Array) -> Array:
        """The expected sum of `values[from, to]` along a path: [variants, ...]."""
        slow = self.of_redone(logspace.expected_moves, (transitions, values))
        return product.expected_moves(self.moves, self.fast_messages(), values) + slow

    def fast_messages(self) -> product.Messages:
        """Zero in the rows that were redone."""
        terms, *arrays, scales = self.messages
        scales = jnp.where(self.redone[None, None], 0, scales)
        return product.Messages._make([terms, *(self._choose(0, x) for x in arrays), scales])

    def of_redone(self, measure: Callable[..., Array], shared: tuple, *more: Array) -> Array:
        """`measure(*shared, posterior, *more)` [variants] of each redone row, else 0."""

        def row(shared: tuple, inputs: tuple) -> Array:
            # Under a caller's `vmap` this also meets fast rows, whose arrays mean other things.
            found, is_redone, *rest = inputs
            found = jax.tree.map(lambda x: jnp.where(is_redone[0, 0], x, 0), found)
            return measure(*shared, found, *rest)

        inputs = self._as_slow(), self.redone[None, None], *more
        return only_rows(row, self.redone, shared, inputs, self.terms[0])

    def _as_slow(self) -> Posterior:
        return Posterior(*self.messages[:4])

    def _choose(self, slow: Array | float, fast: Array) -> Array:
        return jnp.where(self.redone[None, None, ..., None], slow, fast)


def solve(chain: Chain, allowed: Array | None = None) -> Solved:
    """Forward and backward messages, with no derivatives."""
    chain = lax.stop_gradient(chain)
    scores, moves = _variants(chain, allowed), product.exponentiate(chain.transitions)
    peaks = _peaks(scores)
    fast, is_exact = product.forward_backward(
        scores - peaks[..., None], chain.is_last[:, None], moves
    )

    def redo(shared: tuple, row: tuple) -> Posterior:
        return in_log_space(Chain(*row[:2], *shared), row[2])

    inputs = chain.emissions, chain.lengths, allowed
    terms, *arrays = redo_rows(redo, ~is_exact, chain[2:], inputs, Posterior(*fast[:4]))
    terms = jnp.where(chain.is_real[:, None], terms + peaks, 0)
    return Solved(product.Messages._make([terms, *arrays, fast.scales]), moves, ~is_exact)


def in_log_space(chain: Chain, allowed: Array | None = None) -> Posterior:
    """The slow pass. Its terms leave out each step's highest score."""
    scores = _variants(chain, allowed)
    scores -= _peaks(scores)[..., None]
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
