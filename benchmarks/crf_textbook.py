"""The CRF as JAX tutorials write it: a `logsumexp` scan under autodiff, and backpointers."""

import jax
import jax.numpy as jnp
from jax import lax

# Autodiff through `logsumexp` turns -inf into NaN, so every peer gets this in its place.
FORBIDDEN = -1e4


def later_steps(emissions, lengths):
    is_real = jnp.arange(emissions.shape[1])[:, None] < lengths
    return emissions.swapaxes(0, 1)[1:], is_real[1:, :, None]


def log_partition(scores, lengths):
    def advance(alpha, step):
        emissions, is_real = step
        moved = jax.nn.logsumexp(alpha[:, :, None] + scores.transitions, 1) + emissions
        return jnp.where(is_real, moved, alpha), None

    first = scores.start + scores.emissions[:, 0]
    last, _ = lax.scan(advance, first, later_steps(scores.emissions, lengths))
    return jax.nn.logsumexp(last + scores.end, 1)


def loss_and_gradient(inputs):
    """Both partitions go through one scan, as a batch of twice the size."""

    def loss(scores):
        masked = jnp.where(inputs.allowed, scores.emissions, FORBIDDEN)
        doubled = scores._replace(emissions=jnp.concatenate([scores.emissions, masked]))
        free, kept = jnp.split(log_partition(doubled, jnp.tile(inputs.lengths, 2)), 2)
        return (free - kept).sum()

    return jax.value_and_grad(loss)(inputs.scores)


def viterbi(inputs):
    scores = inputs.scores

    def advance(best, step):
        emissions, is_real = step
        options = best[:, :, None] + scores.transitions
        pointers = jnp.where(is_real, options.argmax(1), jnp.arange(best.shape[1]))
        return jnp.where(is_real, options.max(1) + emissions, best), pointers

    def retreat(tags, pointers):
        return jnp.take_along_axis(pointers, tags[:, None], 1)[:, 0], tags

    first = scores.start + scores.emissions[:, 0]
    best, pointers = lax.scan(advance, first, later_steps(scores.emissions, inputs.lengths))
    totals = best + scores.end
    head, tail = lax.scan(retreat, totals.argmax(1), pointers, reverse=True)
    return jnp.concatenate([head[None], tail]).T, totals.max(1)
