"""The log-partition and the losses. All have fast first derivatives and refuse second ones."""

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike

from jaxslu.crf.chain import Chain, checked, make_chain, over_rows
from jaxslu.crf.guarded import partition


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

    def row(chain: Chain) -> Array:
        total = partition(chain)
        return total.terms.sum() + total.slope

    return over_rows(row, make_chain(emissions, transitions, lengths, start, end))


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

    def row(chain: Chain, tags: Array) -> Array:
        free, path = partition(chain), chain.path_terms(tags)
        return _gap(free.terms, path, free.slope)

    chain = make_chain(emissions, transitions, lengths, start, end)
    tags = checked("tags", tags, chain.emissions.shape[:-1], "integral")
    return over_rows(row, chain, tags.astype(jnp.int32))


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
    """`marginal_nll`, and one boolean: whether this call took the slow path in log space."""

    def row(chain: Chain, allowed: Array) -> tuple[Array, Array]:
        def masked(is_free: Array) -> Chain:
            return chain._replace(emissions=jnp.where(allowed | is_free, chain.emissions, -jnp.inf))

        both = jax.vmap(lambda is_free: partition(masked(is_free)))(jnp.array([True, False]))
        loss = _gap(both.terms[0], both.terms[1], both.slope[0] - both.slope[1])
        return loss, both.used_exact[0]

    chain = make_chain(emissions, transitions, lengths, start, end)
    allowed = checked("allowed", allowed, chain.emissions.shape, "bool")
    loss, used_exact = over_rows(row, chain, allowed)
    return loss, used_exact.any()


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


def _gap(free: Array, kept: Array, slope: Array) -> Array:
    """Subtracts step by step, which keeps a small loss accurate on a long row."""
    gap = (free - kept).sum()
    # Rounding can leave the value just below 0. The gradient is right as it is.
    gap -= lax.stop_gradient(jnp.minimum(gap, 0))
    return jnp.where((kept == -jnp.inf).any(), jnp.inf, gap + slope)
