"""The best path and the k best, from one forward pass that keeps only maxima."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike

from jaxslu.crf.chain import Chain, make_chain, over_rows


class Path(NamedTuple):
    tags: Array  # [..., time]: -1 in the padding, and throughout where there is no such path
    score: Array  # [...]: unnormalised; -inf where there is no such path


@jax.jit
def viterbi(
    emissions: ArrayLike,
    transitions: ArrayLike,
    lengths: ArrayLike,
    *,
    start: ArrayLike | None = None,
    end: ArrayLike | None = None,
) -> Path:
    """The path with the highest score. Arguments are those of `log_partition`."""
    chain = make_chain(emissions, transitions, lengths, start, end)
    return scored(chain, trace_back(chain, _best_prefixes(chain)))


def _best_prefixes(chain: Chain) -> Array:
    """The score of the best path that ends in each tag at each step: [time, ..., tags]."""

    def advance(arriving: Array, scores: Array) -> tuple[Array, Array]:
        leaving = arriving + scores
        return (leaving[:, None] + chain.transitions).max(0), leaving

    def row(scores: Array) -> Array:
        return lax.scan(advance, jnp.zeros_like(scores[0]), scores)[1]

    with jax.named_scope("crf_viterbi_forward"):
        return over_rows(row, chain.scores())


def trace_back(chain: Chain, prefixes: Array) -> Array:
    """Walks from the last step to the first, taking the tag that best leads to the one after."""

    def retreat(later: Array, step: tuple[Array, Array]) -> tuple[Array, Array]:
        prefix, has_later = step
        tag = (prefix + jnp.where(has_later, chain.transitions.T[later], 0)).argmax()
        return tag.astype(jnp.int32), tag.astype(jnp.int32)

    def row(prefixes: Array, has_later: Array) -> Array:
        first = jnp.zeros_like(has_later[0], jnp.int32)
        return lax.scan(retreat, first, (prefixes, has_later), reverse=True)[1]

    with jax.named_scope("crf_trace_back"):
        return over_rows(row, prefixes, chain.is_real & ~chain.is_last)


def scored(chain: Chain, tags: Array) -> Path:
    """Scoring the path afresh is more accurate than the running maxima, and differentiable."""
    score = chain.path_terms(tags).sum(0)
    exists = score != -jnp.inf
    tags = jnp.where(chain.is_real & exists[None], tags, -1)
    return Path(jnp.moveaxis(tags, 0, -1), jnp.where(exists, score, -jnp.inf))
