"""One AdamW step, for one model or for several under `vmap`."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax.sharding import Mesh
from jaxtyping import Array, Float

from jaxslu.batches.words import Batch
from jaxslu.runtime.compiling import quick_jit
from jaxslu.runtime.mesh import replicated
from jaxslu.task import TABLE, Objective, Params

_ADAM = optax.scale_by_adam(b2=0.98)  # A short memory suits runs of a few hundred steps.


class State(NamedTuple):
    params: Params
    optimizer: optax.OptState


class Knobs(NamedTuple):
    """A step's settings. As data, they cost no compilation and can differ under `vmap`."""

    rate: Any
    encoder_rate: Any  # Of the encoder and the word table.
    weight_decay: Any
    clip_norm: Any
    noise: Any


Scalars = dict[str, Float[Array, "..."]]


def initial_state(params: Params) -> State:
    """On the host, where zeros need no compilation."""
    optimizer = jax.eval_shape(_ADAM.init, params)
    return State(params, jax.tree.map(lambda leaf: np.zeros(leaf.shape, leaf.dtype), optimizer))


@functools.cache
def compiled_step(objective: Objective, mesh: Mesh, stacked: bool = False) -> jax.stages.Wrapped:
    """Consumes the state that it is given. If `stacked`, each leaf has a leading model axis."""

    def train_step(state: State, batch: Batch, knobs: Knobs) -> tuple[State, Scalars]:
        return _step(objective, state, batch, knobs)

    step = jax.vmap(train_step) if stacked else train_step
    return quick_jit(step, donate_argnums=0, out_shardings=replicated(mesh))


def _step(objective: Objective, state: State, batch: Batch, knobs: Knobs) -> tuple[State, Scalars]:
    # Adam over a whole word table would cost as much as the network, so it sees only these rows.
    ids = batch.words.distinct.ids
    params, optimizer = _map_tables(lambda table: table[ids], state)

    def loss_of(params: Params) -> tuple[Array, Scalars]:
        words = batch.words
        if TABLE in params:
            vectors = jnp.where(ids[:, None] > 0, params[TABLE], 0)
            words = words._replace(distinct=words.distinct._replace(vectors=vectors))
        return objective(params["network"], batch._replace(words=words), knobs.noise)

    (loss, scalars), gradients = jax.value_and_grad(loss_of, has_aux=True)(params)
    with jax.named_scope("optimizer"):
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
    return state, {"loss": loss, "gradient_norm": norm, **scalars}


def _rate(path: tuple, knobs: Knobs) -> Array:
    return knobs.encoder_rate if {TABLE, "encoder"} & {key.key for key in path[:2]} else knobs.rate


def _map_tables(change: Callable[..., Array], state: State, *others: State) -> State:
    """Changes the word table and Adam's two moments of it."""
    table = jax.tree_util.DictKey(TABLE)
    return jax.tree.map_with_path(
        lambda path, *leaves: change(*leaves) if path[-1] == table else leaves[0], state, *others
    )
