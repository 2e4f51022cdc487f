"""One sequence's scores, and the step from a caller's batched arrays to it."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike


class Chain(NamedTuple):
    """A batch of score sequences. Whatever is derived from it has time as its first axis."""

    emissions: Array  # [..., time, tags]
    lengths: Array  # [...]
    transitions: Array  # [from, to]
    start: Array  # [tags]
    end: Array  # [tags]

    @property
    def steps(self) -> Array:
        """[time, 1, ...], to broadcast over the rows."""
        time = self.emissions.shape[-2]
        return lax.broadcasted_iota(jnp.int32, (time, *[1] * self.lengths.ndim), 0)

    @property
    def is_real(self) -> Array:
        return self.steps < self.lengths[None]

    @property
    def is_last(self) -> Array:
        return self.steps == self.lengths[None] - 1

    def scores(self) -> Array:
        """The emissions with the start and end scores added: [time, ..., tags]. Padding is 0."""
        scores = jnp.moveaxis(self.emissions, -2, 0)
        for is_edge, edge in ((self.steps == 0, self.start), (self.is_last, self.end)):
            scores += jnp.where(is_edge[..., None], lax.broadcast_to_rank(edge, scores.ndim), 0)
        # Select rather than multiply: a NaN in the padding would survive a zero.
        return jnp.where(self.is_real[..., None], scores, 0)

    def path_terms(self, tags: Array) -> Array:
        """What each step of `tags` [time, ...] adds to its score. An unknown tag is forbidden."""
        known = (tags >= 0) & (tags < len(self.start))
        tags = jnp.where(known, tags, 0)
        emissions = jnp.moveaxis(self.emissions, -2, 0)
        terms = jnp.take_along_axis(
            emissions, tags[..., None], -1, mode="promise_in_bounds", wrap_negative_indices=False
        )
        moves = look_up(self.transitions, shifted(tags), tags)
        moves = jnp.where(self.steps == 0, look_up(self.start, tags[:1]), moves)
        terms = terms[..., 0] + moves + jnp.where(self.is_last, look_up(self.end, tags), 0)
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


def over_rows[Result](row: Callable[..., Result], scores: Array, *more: Array) -> Result:
    """Maps a scan of one sequence over the batch axes of `scores` [time, ..., tags] and `more`."""
    for _ in scores.shape[1:-1]:
        row = jax.vmap(row, in_axes=1, out_axes=1)
    return row(scores, *more)


def look_up(table: Array, *tags: Array) -> Array:
    """`table[tags]`, sharded as the tags are: a mesh with explicit axes has to be told."""
    sharding = jax.typeof(tags[0]).sharding
    options = {"out_sharding": sharding} if sharding.mesh.explicit_axes else {}
    return table.at[tags].get(mode="clip", wrap_negative_indices=False, **options)


def shifted(values: Array) -> Array:
    """Each step's predecessor. The first step gets the last, which callers mask."""
    return jnp.roll(values, 1, 0)


def finite(scores: Array) -> Array:
    """0 in place of `-inf`, for a score that is about to be subtracted."""
    return jnp.where(scores == -jnp.inf, 0, scores)


def not_negative(value: Array) -> Array:
    """Lifts a value that rounding left just below 0. Its derivative is right as it is."""
    return value - lax.stop_gradient(jnp.minimum(value, 0))


def dot(vectors: Array, matrix: Array) -> Array:
    """In full precision: an accelerator's default is off by 3e-4."""
    return jnp.dot(vectors, matrix, precision=lax.Precision.HIGHEST)


def scan(
    step: Callable[[Any, Any], Any], first: Any, steps: Any, reverse: bool = False, unroll: int = 8
) -> Any:
    """`lax.scan`, unrolled where each turn of a loop costs a wait. A CPU only compiles longer.

    The choice is made as the program is compiled, so an export is the same from any host.
    """
    rolled = functools.partial(lax.scan, step, reverse=reverse)
    if jax.export.is_symbolic_dim(jax.tree.leaves(steps)[0].shape[0]):  # JAX cannot unroll it.
        return rolled(first, steps)
    unrolled = functools.partial(rolled, unroll=unroll)
    return lax.platform_dependent(first, steps, cpu=rolled, default=unrolled)
