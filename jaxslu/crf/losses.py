"""The log-partition and the losses. All have fast first derivatives and refuse second ones."""

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from jaxslu.crf.chain import checked, make_chain, not_negative
from jaxslu.crf.guarded import solve
from jaxslu.crf.rows import in_any_batch
from jaxslu.crf.slope import slope


@jax.jit
def log_partition(
    emissions: ArrayLike,
    transitions: ArrayLike,
    lengths: ArrayLike,
    *,
    start: ArrayLike | None = None,
    end: ArrayLike | None = None,
) -> Array:
    """The log of the summed exponentiated scores of all paths: [...].

    Args:
        emissions: [..., time, tags]. The padding may hold anything, NaN included.
        transitions: [from, to]. Here and in every other score, `-inf` forbids.
        lengths: [...], the real steps of each row. A row of length 0 gives 0.
        start: [tags], scores of a row's first tag.
        end: [tags], scores of a row's last tag.
    """
    chain = make_chain(emissions, transitions, lengths, start, end)
    solved = solve(chain)
    return solved.terms[:, 0].sum(0) + slope(chain, solved)


@jax.jit
def nll(
    emissions: ArrayLike,
    transitions: ArrayLike,
    tags: ArrayLike,
    lengths: ArrayLike,
    *,
    start: ArrayLike | None = None,
    end: ArrayLike | None = None,
) -> Array:
    """The negative log-probability of the path `tags` [..., time]: [...].

    A forbidden path, or one with a tag out of range, gives `+inf` and a zero gradient.
    """
    chain = make_chain(emissions, transitions, lengths, start, end)
    tags = checked("tags", tags, chain.emissions.shape[:-1], "integral")
    solved, path = solve(chain), chain.path_terms(jnp.moveaxis(tags.astype(jnp.int32), -1, 0))
    return _gap(solved.terms[:, 0], path, slope(chain, solved))


@jax.jit
def marginal_nll_with_fallback(
    emissions: ArrayLike,
    transitions: ArrayLike,
    allowed: ArrayLike,
    lengths: ArrayLike,
    *,
    start: ArrayLike | None = None,
    end: ArrayLike | None = None,
) -> tuple[Array, Array]:
    """`marginal_nll`, and one boolean: whether any row took the slow path in log space."""
    chain = make_chain(emissions, transitions, lengths, start, end)
    solved = solve(chain, checked("allowed", allowed, chain.emissions.shape, "bool"))
    free, masked = jnp.unstack(solved.terms, axis=1)
    return _gap(free, masked, slope(chain, solved)), in_any_batch(solved.redone.any())


def marginal_nll(
    emissions: ArrayLike,
    transitions: ArrayLike,
    allowed: ArrayLike,
    lengths: ArrayLike,
    *,
    start: ArrayLike | None = None,
    end: ArrayLike | None = None,
) -> Array:
    """The negative log-probability of all paths that keep to `allowed` [..., time, tags]: [...].

    It is the free log-partition less the masked one. A row in which no such path is permitted
    gives `+inf` and a zero gradient.
    """
    return marginal_nll_with_fallback(
        emissions, transitions, allowed, lengths, start=start, end=end
    )[0]


def _gap(free: Array, kept: Array, zero_with_slope: Array) -> Array:
    """Subtracts step by step, which keeps a small loss accurate on a long row."""
    gap = not_negative((free - kept).sum(0))
    return jnp.where((kept == -jnp.inf).any(0), jnp.inf, gap + zero_with_slope)
