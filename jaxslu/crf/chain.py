"""One sequence's scores, and the step from a caller's batched arrays to it."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike

Result = TypeVar("Result")


class Chain(NamedTuple):
    """The scores of one sequence. `over_rows` takes one whose first two fields are batched."""

    emissions: Array  # [time, tags]
    length: Array  # []
    transitions: Array  # [from, to]
    start: Array  # [tags]
    end: Array  # [tags]

    @property
    def steps(self) -> Array:
        return jnp.arange(self.emissions.shape[0], dtype=jnp.int32)

    @property
    def is_real(self) -> Array:
        return self.steps < self.length

    def scores(self) -> Array:
        """The emissions with the start and end scores added, and 0 in the padding."""
        step = self.steps[:, None]
        scores = self.emissions + jnp.where(step == 0, self.start[None], 0)
        scores += jnp.where(step == self.length - 1, self.end[None], 0)
        # Select rather than multiply: a NaN in the padding would survive a zero.
        return jnp.where(step < self.length, scores, 0)

    def path_terms(self, tags: Array) -> Array:
        """What each step adds to the score of a path: [time]. An unknown tag is forbidden."""
        known = (tags >= 0) & (tags < len(self.start))
        tags = jnp.where(known, tags, 0)
        steps = self.steps
        terms = jnp.take_along_axis(self.emissions, tags[:, None], 1)[:, 0]
        terms += jnp.where(steps == 0, self.start[tags[0]], self.transitions[shifted(tags), tags])
        terms += jnp.where(steps == self.length - 1, self.end[tags], 0)
        return jnp.where(self.is_real, jnp.where(known, terms, -jnp.inf), 0)


def make_chain(
    emissions: ArrayLike,
    transitions: ArrayLike,
    lengths: ArrayLike,
    start: ArrayLike | None,
    end: ArrayLike | None,
) -> Chain:
    """Checks the shapes, and raises the scores to one type of at least float32."""
    emissions = jnp.asarray(emissions)
    if emissions.ndim < 2 or 0 in emissions.shape[-2:]:
        raise ValueError(
            "emissions must be [..., time, tags] with at least one step and one tag, "
            f"but their shape is {emissions.shape}"
        )
    *batch, time, tags = emissions.shape
    lengths = checked("lengths", lengths, tuple(batch), "integral")
    edges = [jnp.zeros(tags, jnp.float32) if edge is None else edge for edge in (start, end)]
    scores = [
        emissions,
        checked("transitions", transitions, (tags, tags), "numeric"),
        checked("start", edges[0], (tags,), "numeric"),
        checked("end", edges[1], (tags,), "numeric"),
    ]
    dtype = jnp.float64 if any(part.dtype == jnp.float64 for part in scores) else jnp.float32
    emissions, *shared = (part.astype(dtype) for part in scores)
    return Chain(emissions, lax.clamp(0, lengths.astype(int), time).astype(jnp.int32), *shared)


def checked(name: str, value: ArrayLike, shape: tuple[int, ...], kind: str) -> Array:
    """`value` as an array, or an error that names the argument."""
    array = jnp.asarray(value)
    if array.shape != shape:
        raise ValueError(f"{name} must have shape {shape} to fit the emissions, not {array.shape}")
    if not jnp.isdtype(array.dtype, kind):
        raise TypeError(f"{name} must be {kind}, not {array.dtype}")
    return array


def over_rows(function: Callable[..., Result], chain: Chain, *per_row: Any) -> Result:
    """Maps `function(chain, *per_row)`, written for one sequence, over every batch axis."""
    axes: Any = (Chain._make([0, 0, None, None, None]), *[0] * len(per_row))  # type: ignore[list-item]
    for _ in chain.length.shape:
        function = jax.vmap(function, axes)
    return function(chain, *per_row)


def shifted(values: Array) -> Array:
    """Each step's predecessor. The first step gets the last, which callers mask."""
    return jnp.roll(values, 1, 0)


def finite(scores: Array) -> Array:
    """0 in place of `-inf`, for a score that is about to be subtracted."""
    return jnp.where(scores == -jnp.inf, 0, scores)
