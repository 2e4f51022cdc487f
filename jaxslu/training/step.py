"""The training program: one call takes a window's AdamW steps, for one model or several."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import lax
from jax.sharding import Mesh
from jaxtyping import Array, Float

from jaxslu.batches.words import Batch
from jaxslu.models.params import TABLE, Params
from jaxslu.runtime.compiling import quick_jit
from jaxslu.runtime.mesh import replicated, row_shardings
from jaxslu.training.contract import Objective
from jaxslu.training.window import Knobs, Layout, Window

_ADAM = optax.scale_by_adam(b2=0.98)  # A short memory suits runs of a few hundred steps.

Scalars = dict[str, Float[Array, "..."]]


class State(NamedTuple):
    params: Params
    optimizer: optax.OptState


def initial_state(params: Params) -> State:
    """On the host, where zeros need no compilation."""
    optimizer = jax.eval_shape(_ADAM.init, params)
    return State(params, jax.tree.map(lambda leaf: np.zeros(leaf.shape, leaf.dtype), optimizer))


@functools.cache
def compiled_steps(objective: Objective, mesh: Mesh, dtype: str) -> jax.stages.Wrapped:
    """(state, frozen word table or None, window) -> (state, scalars [steps, ...]).

    It consumes the state. With several models in the window, the leaves of the first two and the
    steps of the scalars have an axis of models.
    """

    def take_steps(state: State, frozen: Array | None, window: Window) -> tuple[State, Scalars]:
        # Traced once for its scalars' shapes and for the loop alike.
        one = functools.partial(_step, objective, mesh, window.layouts)
        is_stacked = len(window.knobs.rate) > 1
        step = jax.jit(jax.vmap(one, (0, 0, None, 0, 0)) if is_stacked else one)

        def take(at: Array, state: State) -> tuple[State, Scalars]:
            own = window.at(at, slice(None) if is_stacked else 0)
            return step(state, frozen, window.shapes[at], *own)

        def advance(at: Array, carry: tuple[State, Scalars]) -> tuple[State, Scalars]:
            state, scalars = take(at, carry[0])
            return state, {name: carry[1][name].at[at].set(scalars[name]) for name in scalars}

        zero, scalars = jnp.zeros_like(window.count), {}
        for name, like in jax.eval_shape(take, zero, state)[1].items():
            scalars[name] = jnp.zeros((len(window.shapes), *like.shape), like.dtype)
        return lax.fori_loop(zero, window.count, advance, (state, scalars))

    return quick_jit(take_steps, dtype, donate_argnums=0, out_shardings=replicated(mesh))


def _step(
    objective: Objective,
    mesh: Mesh,
    layouts: tuple[Layout, ...],
    state: State,
    frozen: Array | None,
    shape: Array,
    knobs: Knobs,
    rows: dict[str, Array],
) -> tuple[State, Scalars]:
    """Only the loss depends on the batch's shape, so the optimizer is compiled once."""
    room = max(len(jax.eval_shape(layout.read, rows).words.distinct.ids) for layout in layouts)
    table = state.params[TABLE] if frozen is None else frozen

    def differentiate(layout: Layout) -> tuple[Scalars, Params, Array]:
        batch = layout.read(rows)
        batch = lax.with_sharding_constraint(batch, row_shardings(batch, mesh))
        ids = jnp.pad(batch.words.distinct.ids, (0, room - len(batch.words.distinct.ids)))
        params = state.params | {TABLE: table[ids]}
        gradients, scalars = jax.grad(_loss, has_aux=True)(params, objective, batch, knobs.noise)
        return scalars, {name: gradients[name] for name in state.params}, ids

    scalars, gradients, ids = lax.switch(
        shape, [functools.partial(differentiate, x) for x in layouts]
    )
    with jax.named_scope("optimizer"):
        # Adam over a whole word table would cost as much as the network, so it sees these rows.
        params, optimizer = _map_tables(lambda table: table[ids], state)
        norm = optax.tree.norm(gradients)
        gradients = optax.tree.scale(jnp.minimum(1, knobs.clip_norm / norm), gradients)
        updates, optimizer = _ADAM.update(gradients, optimizer)
        updates = optax.tree.add_scale(updates, knobs.weight_decay, params)
        params = jax.tree.map_with_path(
            lambda path, value, update: value - _rate(path, knobs) * update, params, updates
        )
        # Row 0 may repeat in `ids`, but it is zero and has no gradient, so each copy is alike.
        state = _map_tables(
            lambda rows, table: table.at[ids].set(rows), State(params, optimizer), state
        )
    return state, scalars | {"gradient_norm": norm}


def _loss(params: Params, objective: Objective, batch: Batch, noise: Any) -> tuple[Array, Scalars]:
    """The table in `params` holds the rows that the batch names."""
    distinct = batch.words.distinct
    rows = params[TABLE][: len(distinct.ids)]
    # Row 0 keeps its value: zero if the table is learned, else the unknown word's vector.
    vectors = jnp.where(distinct.ids[:, None] > 0, rows, lax.stop_gradient(rows))
    words = batch.words._replace(distinct=distinct._replace(vectors=vectors))
    loss, scalars = objective(params["network"], batch._replace(words=words), noise)
    return loss, {"loss": loss, **scalars}


def _rate(path: tuple, knobs: Knobs) -> Array:
    return knobs.encoder_rate if {TABLE, "encoder"} & {key.key for key in path[:2]} else knobs.rate


def _map_tables(change: Callable[..., Array], state: State, *others: State) -> State:
    """Changes the word table and Adam's two moments of it."""
    table = jax.tree_util.DictKey(TABLE)
    return jax.tree.map_with_path(
        lambda path, *leaves: change(*leaves) if path[-1] == table else leaves[0], state, *others
    )
