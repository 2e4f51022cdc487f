"""The exact probability of a labelled span, in constant time after one forward-backward pass."""

import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from jaxslu.crf.chain import checked, look_up, make_chain, shifted
from jaxslu.crf.logspace import Posterior, log_given
from jaxslu.crf.posteriors import posterior

_GRID = 16  # Running sums keep multiples of 1 / _GRID as integers.


class Spans(NamedTuple):
    """Any number of spans in each row. Every field is an integer array [..., spans]."""

    begin: ArrayLike  # the first step
    end: ArrayLike  # one past the last step
    first: ArrayLike  # the tag of the first step: B-x, or S-x for a BIOES span of one step
    inside: ArrayLike  # the tag of the later steps, which the step after must not have: I-x
    last: ArrayLike | None = None  # the tag that ends a longer span, if not `inside`: E-x


@jax.jit
def span_posterior(
    emissions: ArrayLike,
    transitions: ArrayLike,
    spans: Spans,
    lengths: ArrayLike,
    *,
    start: ArrayLike | None = None,
    end: ArrayLike | None = None,
) -> Array:
    """The probability that a path has each span's tags and that the span ends there: [..., spans].

    A span that is empty, leaves its row or names no tag gives 0, so zeros serve as padding.
    """
    chain = make_chain(emissions, transitions, lengths, start, end)
    shape = (*chain.lengths.shape, *(jnp.shape(spans.begin)[-1:] or (1,)))
    spans = spans._replace(last=spans.inside if spans.last is None else spans.last)
    fields = [
        checked(f"spans.{name}", field, shape, "integral").astype(jnp.int32)
        for name, field in spans._asdict().items()
    ]
    row = functools.partial(_row, chain.transitions)
    for _ in chain.lengths.shape:
        row = jax.vmap(row, (1, 0, 0))
    return row(posterior(chain), chain.lengths, fields)


def _row(transitions: Array, found: Posterior, length: Array, fields: list[Array]) -> Array:
    """Multiplies the last tag's marginal by the probability of each tag given the one after."""
    begin, end, first, inside, last = fields
    _, arriving, leaving, marginals = found
    lowest = jnp.log(jnp.finfo(marginals.dtype).tiny) - 1

    def log_before(step: Array, tag: Array, later: Array) -> Array:
        move = look_up(transitions, tag, later)
        return log_given(leaving[step - 1, tag], move, arriving[step, later])

    # The integer part of a running sum is exact, so a late span loses nothing to cancellation.
    stays = log_given(shifted(leaving), jnp.diag(transitions)[None], arriving)
    stays = jnp.where(jnp.arange(stays.shape[0])[:, None] > 0, jnp.maximum(stays, lowest), 0)
    whole = jnp.round(stays * _GRID).astype(jnp.int32)
    rest = (stays - whole.astype(stays.dtype) / _GRID).cumsum(0)
    whole = whole.cumsum(0)

    size, final = end - begin, end - 1
    run = (whole[final - 1, inside] - whole[begin + 1, inside]).astype(rest.dtype) / _GRID
    run += rest[final - 1, inside] - rest[begin + 1, inside]
    last = jnp.where(size > 1, last, first)
    log_body = jnp.where(size > 2, log_before(begin + 1, first, inside) + run, 0)
    log_body += jnp.where(size > 1, log_before(final, jnp.where(size > 2, inside, first), last), 0)

    log_goes_on = jnp.where(end < length, log_before(end, last, inside), -jnp.inf)
    stops = marginals[final, last] - marginals[end, inside] * jnp.exp(log_goes_on)
    tags = jnp.stack([first, inside, last])
    exists = (begin >= 0) & (size > 0) & (end <= length)
    exists &= ((tags >= 0) & (tags < len(transitions))).all(0)
    probability = stops * jnp.exp(jnp.where(exists, log_body, -jnp.inf))
    return jnp.where(probability < 0, 0, jnp.where(probability > 1, 1, probability))
