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

    def row(chain: Chain) -> Path:
        return scored(chain, trace_back(chain, _best_prefixes(chain)))

    return over_rows(row, make_chain(emissions, transitions, lengths, start, end))


def _best_prefixes(chain: Chain) -> Array:
    """The score of the best path that ends in each tag at each step: [time, tags]."""

    def advance(arriving: Array, scores: Array) -> tuple[Array, Array]:
        leaving = arriving + scores
        return (leaving[:, None] + chain.transitions).max(0), leaving

    with jax.named_scope("crf_viterbi_forward"):
        scores = chain.scores()
        return lax.scan(advance, jnp.zeros_like(scores[0]), scores)[1]


def trace_back(chain: Chain, prefixes: Array) -> Array:
    """Walks from the last step to the first, taking the tag that best leads to the one after."""

    def retreat(later: Array, step: tuple[Array, Array]) -> tuple[Array, Array]:
        prefix, has_later = step
        tag = (prefix + jnp.where(has_later, chain.transitions.T[later], 0)).argmax()
        return tag.astype(jnp.int32), tag.astype(jnp.int32)

    with jax.named_scope("crf_trace_back"):
        steps = prefixes, chain.steps < chain.length - 1
        return lax.scan(retreat, jnp.zeros_like(chain.length), steps, reverse=True)[1]


def scored(chain: Chain, tags: Array) -> Path:
    """Scoring the path afresh is more accurate than the running maxima, and differentiable."""
    score = chain.path_terms(tags).sum()
    exists = score != -jnp.inf
    return Path(jnp.where(chain.is_real & exists, tags, -1), jnp.where(exists, score, -jnp.inf))
