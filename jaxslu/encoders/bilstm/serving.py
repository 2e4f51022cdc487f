"""The BiLSTM encoder for prediction on a CPU, where all the time goes to matmuls.

Its loops stop at the batch's last word, so one compiled shape serves many lengths and padding
costs almost nothing. Such loops have no gradient.
"""

import functools
from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int

from jaxslu.batches.words import Distinct, WordBatch
from jaxslu.encoders.bilstm.network import BiLSTMNetwork, CharCNN
from jaxslu.models.lstm import cell, multiply
from jaxslu.runtime.compiling import quick_jit

MATMUL_ROWS = 64  # From here, a matmul no longer waits for its weights to be read.

# The projected inputs of the forward direction at one time, and of the backward one at another.
Gates = Callable[[Array, Array], Float[Array, "2 batch gates"]]


class ServingNetwork(BiLSTMNetwork):
    """The states of a `BiLSTMNetwork` without dropout.

    It takes `laid_out` parameters, and a batch whose `vectors` are what `project` made of them.
    """

    def __call__(self, words: WordBatch, noise: None = None) -> Float[Array, "batch time 2*units"]:  # type: ignore[override]
        params, index = self.variables["params"], words.index.T
        gates = _looked_up(words.distinct.vectors, index)
        for number in range(self.layers):
            layer = params[f"layer_{number}"]
            states = _recur(gates, layer, words.lengths, len(index))
            if following := params.get(f"layer_{number + 1}"):
                gates = _projected(states, following["transposed"])
        return states.swapaxes(0, 1)

    def project(self, distinct: Distinct) -> Float[Array, "distinct 2*gates"]:
        params = self.variables["params"]
        spelling = CharCNN(self.alphabet, self.char_size, self.char_filters, parent=None)
        spelled: Any = spelling.apply({"params": params["chars"]}, distinct.chars)
        inputs = jnp.concatenate([distinct.vectors.astype(jnp.float32), spelled], axis=-1)
        return _few_rows_times(inputs, params["layer_0"]["transposed"])


@functools.cache
def projector(network: ServingNetwork) -> Callable[..., Array]:
    """Shared by all models of one shape, such as a run's after each epoch."""
    return quick_jit(functools.partial(network.apply, method="project"))


def laid_out(params: dict[str, Any]) -> dict[str, Any]:
    """A `BiLSTMNetwork`'s parameters as a `ServingNetwork` takes them."""
    layers = {name: dict(layer) for name, layer in params.items() if name != "chars"}
    for layer in layers.values():
        layer["transposed"] = np.ascontiguousarray(np.asarray(layer.pop("kernel")).T)
    return params | layers


def _few_rows_times(
    rows: Float[Array, "rows size"], weights: Float[Array, "gates size"]
) -> Float[Array, "rows gates"]:
    """The matmul library repacks its right operand on each call, so that is the small one."""
    columns = lax.optimization_barrier(rows.T)  # The barriers stop XLA from swapping them back.
    return lax.optimization_barrier(weights @ columns).T


def _looked_up(table: Float[Array, "rows 2*gates"], index: Int[Array, "time batch"]) -> Gates:
    halves = table.reshape(2 * len(table), -1)
    return lambda ahead, back: halves.at[jnp.stack([2 * index[ahead], 2 * index[back] + 1])].get(
        mode="promise_in_bounds"
    )


def _projected(
    inputs: Float[Array, "time batch size"], weights: Float[Array, "2*gates size"]
) -> Gates:
    time, batch, size = inputs.shape
    if batch < MATMUL_ROWS:
        places = jnp.arange(time * batch).reshape(time, batch)
        return _looked_up(_few_rows_times(inputs.reshape(-1, size), weights), places)
    kernels = weights.reshape(2, -1, size).swapaxes(1, 2)
    return lambda ahead, back: jnp.stack([inputs[ahead], inputs[back]]) @ kernels


def _recur(
    gates_at: Gates, layer: dict[str, Array], lengths: Int[Array, " batch"], time: int
) -> Float[Array, "time batch 2*units"]:
    weights, bias, steps = layer["recurrent"], layer["bias"].reshape(2, 1, -1), lengths.max()
    units = weights.shape[1]

    def step(ahead: Array, carry: tuple[Array, ...]) -> tuple[Array, ...]:
        (state, memory, states), back = carry, steps - 1 - ahead
        gates = gates_at(ahead, back) + bias + multiply(state, weights, ahead == 0)
        state, memory = cell(gates, memory, jnp.stack([ahead < lengths, back < lengths])[..., None])
        states = lax.dynamic_update_slice(states, state[:1], (ahead, 0, 0))
        return state, memory, lax.dynamic_update_slice(states, state[1:], (back, 0, units))

    zeros = jnp.zeros((2, len(lengths), units), jnp.float32)
    states = jnp.zeros((time, len(lengths), 2 * units), jnp.float32)
    return lax.fori_loop(0, steps, step, (zeros, zeros, states))[2]
