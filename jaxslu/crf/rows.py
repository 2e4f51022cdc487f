"""Does slow work for the few rows of a batch that need it, one row at a time.

The arrays here are [time, variants, ..., more], and `flags` [...] marks the rows.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax


def redo_rows[T](redo: Callable[..., T], flags: Array, shared: Any, inputs: Any, results: T) -> T:
    """`results`, with `redo(shared, a row's inputs)` in place of each marked row's.

    The arrays of `inputs` have their batch axes first. With no row marked, nothing is copied.
    """

    def loop(flags: Array, shared: Any, inputs: Any, results: T) -> T:
        def next_row(carry: tuple[Array, T]) -> tuple[Array, T]:
            flags, results = carry
            row = jnp.unravel_index(flags.argmax(), flags.shape) if flags.ndim else ()
            # With one row nothing here varies, and XLA would run it always, before the loop.
            own = jax.tree.map(lambda array: array[row], inputs)
            found = redo(*lax.optimization_barrier((shared, own, flags))[:2])
            results = jax.tree.map(lambda old, new: old.at[:, :, *row].set(new), results, found)
            return flags.at[row].set(False), results

        return lax.while_loop(lambda carry: carry[0].any(), next_row, (flags, results))[1]

    return _on_any_mesh(loop, results)(flags, shared, inputs, results)


def only_rows(
    measure: Callable[..., Array], flags: Array, shared: Any, inputs: Any, like: Array
) -> Array:
    """`measure(shared, a row's inputs)` of each marked row, else 0: as `like` [variants, ...].

    It is a scan, since a gradient has to run it backwards.
    """

    def each(zeros: Array, wanted: Array, shared: Any, inputs: Any) -> Array:
        def in_a_row(array: Array, before: int) -> Array:
            flat = array.reshape(*array.shape[:before], -1, *array.shape[before + flags.ndim :])
            return jnp.moveaxis(flat, before, 0)

        def row(own: tuple[Array, Array, Any]) -> Array:
            return lax.cond(own[0], jax.checkpoint(measure), lambda *_: own[1], shared, own[2])

        inputs = jax.tree.map(lambda array: in_a_row(array, 2), inputs)
        return lax.map(row, (wanted.ravel(), in_a_row(zeros, 1), inputs)).T.reshape(zeros.shape)

    wanted = in_any_batch(flags)
    # Without the checkpoint, a gradient's other branch would fill this one's arrays with zeros.
    slow = jax.checkpoint(_on_any_mesh(each, like), prevent_cse=False)
    operands = jnp.zeros_like(like), wanted, shared, inputs
    return jnp.where(flags[None], lax.cond(wanted.any(), slow, lambda *x: x[0], *operands), 0)


def _on_any_mesh(function: Callable[..., Any], like: Any) -> Callable[..., Any]:
    """Explicit axes refuse to pick one row of many devices' rows, so the compiler is left to."""
    shardings = jax.tree.map(lambda array: jax.typeof(array).sharding, like)
    if not jax.tree.leaves(shardings)[0].mesh.explicit_axes:
        return function
    return jax.sharding.auto_axes(function, out_sharding=shardings)


@jax.custom_batching.custom_vmap
def in_any_batch(flags: Array) -> Array:
    """Never batched by a caller's `vmap`: a `cond` on a batched flag would run both branches."""
    return flags


@in_any_batch.def_vmap
def _in_any_batch_of(size: int, is_batched: Any, flags: Array) -> tuple[Array, bool]:
    return in_any_batch(flags.any(0)), False
