"""The CRF as a Linen layer: learned transition, start and end scores, under fixed rules."""

import functools
from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
from flax import linen as nn
from jax import Array, lax
from jaxtyping import Float, Int

from jaxslu import crf


class CRF(nn.Module):
    """The functions of `jaxslu.crf`, by the same names, on this layer's scores.

    The parameters start at 0 and stay finite: the constraints are added to them on use.
    """

    num_tags: int
    constraints: crf.Constraints | None = None

    def setup(self) -> None:
        tags = self.num_tags
        if self.constraints is not None and len(self.constraints.start) != tags:
            raise ValueError(f"constraints for {len(self.constraints.start)} tags, not {tags}")
        self.transitions = self.param("transitions", nn.initializers.zeros, (tags, tags))
        self.start = self.param("start", nn.initializers.zeros, (tags,))
        self.end = self.param("end", nn.initializers.zeros, (tags,))

    def __call__(self, emissions: Array, lengths: Array) -> crf.Path:
        return self.viterbi(emissions, lengths)

    def scores(self) -> tuple[Array, ...]:
        """The transition, start and end scores, constraints included."""
        learned = self.transitions, self.start, self.end
        if self.constraints is None:
            return learned
        return tuple(map(jnp.add, learned, self.constraints))

    def log_partition(self, emissions: Array, lengths: Array) -> Array:
        return self._apply(crf.log_partition, emissions, lengths)

    def nll(self, emissions: Array, tags: Array, lengths: Array) -> Array:
        return self._apply(crf.nll, emissions, tags, lengths)

    def marginal_nll(self, emissions: Array, allowed: Array, lengths: Array) -> Array:
        return self._apply(crf.marginal_nll, emissions, allowed, lengths)

    def marginal_nll_with_fallback(
        self, emissions: Array, allowed: Array, lengths: Array
    ) -> tuple[Array, Array]:
        return self._apply(crf.marginal_nll_with_fallback, emissions, allowed, lengths)

    def marginals(self, emissions: Array, lengths: Array) -> Array:
        return self._apply(crf.marginals, emissions, lengths)

    def span_posterior(self, emissions: Array, spans: crf.Spans, lengths: Array) -> Array:
        return self._apply(crf.span_posterior, emissions, spans, lengths)

    def bio_posteriors(
        self, emissions: Array, tags: Int[Array, "batch paths time"], lengths: Array
    ) -> Float[Array, "batch paths time"]:
        """For each word with a B tag, the posterior of exactly the span that it begins."""
        begins = jnp.broadcast_to(jnp.arange(tags.shape[2]), tags.shape)
        fields = begins, span_ends(tags), tags, tags + 1
        spans = crf.Spans(*(field.reshape(tags.shape[0], -1) for field in fields))
        return self.span_posterior(emissions, spans, lengths).reshape(tags.shape)

    def viterbi(self, emissions: Array, lengths: Array) -> crf.Path:
        return self._apply(crf.viterbi, emissions, lengths)

    def top_k(self, emissions: Array, lengths: Array, k: int) -> crf.Path:
        return self._apply(crf.top_k, emissions, lengths, k)

    def entropy(self, emissions: Array, lengths: Array) -> Array:
        return self._apply(crf.entropy, emissions, lengths)

    def sample(self, key: Array, emissions: Array, lengths: Array, count: int = 1) -> crf.Path:
        return self._apply(functools.partial(crf.sample, key), emissions, lengths, count)

    def _apply(self, function: Callable, emissions: Array, *arguments: Any) -> Any:
        transitions, start, end = self.scores()
        return function(emissions, transitions, *arguments, start=start, end=end)


def span_ends(tags: Int[Array, "batch paths time"]) -> Int[Array, "batch paths time"]:
    """For each word, the next one that is not tagged I."""
    following = jnp.pad(tags[..., 1:], ((0, 0), (0, 0), (0, 1)))
    continues, time = (following > 0) & (following % 2 == 0), tags.shape[2]
    stops = jnp.where(continues, time, jnp.arange(1, time + 1)[None, None])
    return lax.cummin(stops, 2, reverse=True)
