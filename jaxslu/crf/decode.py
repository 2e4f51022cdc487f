"""Paths: the best, the k best and random ones. Each is a walk back over forward messages."""

import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike

from jaxslu.crf.chain import Chain, finite, look_up, make_chain, over_rows, scan
from jaxslu.crf.posteriors import posterior

# Up to here, a chain of comparisons is up to four times faster on a CPU than a reduction.
_FEW_TAGS = 100
_VERY_FEW_TAGS = 20  # The same for finding which tag is best.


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
    return _scored(chain, _trace_back(chain, _best_prefixes(chain)))


@functools.partial(jax.jit, static_argnames="k")
def top_k(
    emissions: ArrayLike,
    transitions: ArrayLike,
    lengths: ArrayLike,
    k: int,
    *,
    start: ArrayLike | None = None,
    end: ArrayLike | None = None,
) -> Path:
    """The `k` best paths, best first: tags [..., k, time] and scores [..., k]."""
    _check_count("k", k)
    chain = make_chain(emissions, transitions, lengths, start, end)
    row = functools.partial(_beam_back, lax.stop_gradient(chain.transitions), k)
    tags, regrets = over_rows(row, _best_prefixes(chain), chain.is_real, _has_later(chain))
    # A tag of -1 scores -inf, except in a row of length 0, which has no step to hold it.
    exists = regrets[0] != -jnp.inf
    paths = _scored_many(chain, jnp.moveaxis(jnp.where(exists[None], tags, -1), -1, 0))
    scores = jnp.where(exists, paths.score, -jnp.inf)
    order = jnp.argsort(scores, axis=-1, descending=True)
    tags = jnp.take_along_axis(paths.tags, order[..., None], -2)
    return Path(tags, jnp.take_along_axis(scores, order, -1))


@functools.partial(jax.jit, static_argnames="count")
def sample(
    key: Array,
    emissions: ArrayLike,
    transitions: ArrayLike,
    lengths: ArrayLike,
    count: int = 1,
    *,
    start: ArrayLike | None = None,
    end: ArrayLike | None = None,
) -> Path:
    """Independent draws from the distribution over paths: tags [..., count, time]."""
    _check_count("count", count)
    chain = make_chain(emissions, transitions, lengths, start, end)
    leaving = posterior(lax.stop_gradient(chain)).leaving
    # The best tag under Gumbel noise is a draw from the softmax.
    noise = jax.random.gumbel(key, (count, *leaving.shape), leaving.dtype)
    return _scored_many(chain, jax.vmap(lambda noise: _trace_back(chain, leaving + noise))(noise))


def _check_count(name: str, count: int) -> None:
    if count < 1:
        raise ValueError(f"{name} must be at least 1, not {count}")


def _best_prefixes(chain: Chain) -> Array:
    """The score of the best path that ends in each tag at each step: [time, ..., tags]."""
    chain = lax.stop_gradient(chain)

    def advance(arriving: Array, scores: Array) -> tuple[Array, Array]:
        leaving = arriving + scores
        return _max_dot(leaving, chain.transitions), leaving

    def row(scores: Array) -> Array:
        return lax.scan(advance, jnp.zeros_like(scores[0]), scores)[1]

    with jax.named_scope("crf_viterbi_forward"):
        return over_rows(row, chain.scores())


def _max_dot(vector: Array, matrix: Array) -> Array:
    def by_comparisons(vector: Array, matrix: Array) -> Array:
        options = (vector[tag] + matrix[tag] for tag in range(len(vector)))
        return functools.reduce(lambda a, b: lax.select(a > b, a, b), options)

    if len(vector) <= _FEW_TAGS:
        return by_comparisons(vector, matrix)
    # XLA's GPU compiler can take minutes over this reduction.
    return lax.platform_dependent(
        vector, matrix, cpu=lambda v, m: (v[:, None] + m).max(0), default=by_comparisons
    )


def _argmax(scores: Array) -> Array:
    """Up to three times faster on a CPU than `jnp.argmax`, which also ranks NaN."""

    def better(a: tuple[Array, Array], b: tuple[Array, Array]) -> tuple[Array, Array]:
        wins = (b[0] > a[0]) | ((b[0] == a[0]) & (b[1] < a[1]))
        return lax.select(wins, b[0], a[0]), lax.select(wins, b[1], a[1])

    tags = jnp.arange(len(scores), dtype=jnp.int32)
    tags = lax.select(scores > 0, tags, tags)  # Costs nothing, and shards them like the scores.
    worst = jnp.array(-jnp.inf, scores.dtype), jnp.int32(len(scores) - 1)
    return lax.reduce((scores, tags), worst, better, (0,))[1]


def _has_later(chain: Chain) -> Array:
    return chain.is_real & ~chain.is_last


def _moves_into(transitions: Array, later: Array, has_later: Array) -> Array:
    return jnp.where(has_later, look_up(transitions.T, later[None])[0], 0)


def _best_before(transitions: Array, later: Array, prefixes: Array, has_later: Array) -> Array:
    if len(prefixes) > _VERY_FEW_TAGS:
        return _argmax(prefixes + _moves_into(transitions, later, has_later))
    top, best = jnp.full_like(prefixes[0], -jnp.inf), jnp.zeros_like(later)
    for tag in range(len(prefixes)):
        option = prefixes[tag] + _moves_into(transitions[tag], later, has_later)
        top, best = lax.select(option > top, option, top), jnp.where(option > top, tag, best)
    return best


def _trace_back(chain: Chain, prefixes: Array) -> Array:
    """Walks from the last step to the first, taking the tag that best leads to the one after."""
    transitions = lax.stop_gradient(chain.transitions)

    def retreat(later: Array, step: tuple[Array, ...]) -> tuple[Array, Array]:
        tag = _best_before(transitions, later, *step)
        return tag, tag

    def row(*steps: Array) -> Array:
        first = jnp.zeros_like(steps[0][0, 0], jnp.int32)
        return scan(retreat, first, steps, reverse=True)[1]

    with jax.named_scope("crf_trace_back"):
        return over_rows(row, prefixes, _has_later(chain))


def _beam_back(transitions: Array, k: int, *steps: Array) -> tuple[Array, Array]:
    """A beam of k suffixes. It is exact, because `prefixes` gives each one's best completion.

    Returns the tags [time, k], and [1, k] how far each path falls short of the best.
    """
    count = len(transitions)
    only_one_way = jnp.full_like(transitions, -jnp.inf, shape=(1, count)).at[0, 0].set(0)

    def retreat(beam: tuple[Array, Array], step: tuple[Array, ...]) -> tuple[tuple, Array]:
        (regrets, later), (prefix, is_real, has_later) = beam, step
        options = prefix[None] + _moves_into(transitions, later, has_later)
        options = jnp.where(is_real, options, only_one_way)
        options = regrets[:, None] + (options - finite(options.max(1, keepdims=True)))
        regrets, choices = lax.top_k(options.ravel(), k)
        return (regrets, choices % count), choices

    def follow(suffixes: Array, choices: Array) -> tuple[Array, Array]:
        return choices[suffixes] // count, choices[suffixes] % count

    zeros = jnp.zeros_like(steps[0], shape=k)
    ranks = zeros.astype(jnp.int32) + jnp.arange(k, dtype=jnp.int32)
    first = jnp.where(ranks == 0, zeros, -jnp.inf), jnp.zeros_like(ranks)
    (regrets, _), choices = lax.scan(retreat, first, steps, reverse=True)
    return lax.scan(follow, ranks, choices)[1], regrets[None]


def _scored(chain: Chain, tags: Array) -> Path:
    """Scoring the path afresh is more accurate than the running maxima, and differentiable."""
    score = chain.path_terms(tags).sum(0)
    exists = score != -jnp.inf
    tags = jnp.where(chain.is_real & exists[None], tags, -1)
    return Path(jnp.moveaxis(tags, 0, -1), jnp.where(exists, score, -jnp.inf))


def _scored_many(chain: Chain, tags: Array) -> Path:
    """`tags` is [paths, time, ...]."""
    return jax.vmap(functools.partial(_scored, chain), out_axes=chain.lengths.ndim)(tags)
