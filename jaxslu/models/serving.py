"""The BiLSTM encoder for prediction on a CPU, where all the time goes to matmuls.

Its loops stop at the batch's last word and last distinct word, so one compiled shape serves many
lengths and padding costs almost nothing. Such loops have no gradient.
"""

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Int

from jaxslu.batches.words import WordBatch
from jaxslu.models.encoder import BiLSTMEncoder, CharCNN
from jaxslu.models.lstm import cell, multiply

MATMUL_ROWS = 64  # From here, a matmul no longer waits for its weights to be read.

# The projected inputs of the forward direction at one time, and of the backward one at another.
Gates = Callable[[Array, Array], Float[Array, "2 batch gates"]]


class ServingEncoder(BiLSTMEncoder):
    """The weights and the states of a `BiLSTMEncoder` without dropout."""

    def __call__(self, words: WordBatch, noise: None = None) -> Float[Array, "batch time 2*units"]:  # type: ignore[override]
        params, index = self.variables["params"], words.index.T
        gates = _looked_up(self._project_distinct(words), index)
        for number in range(self.layers):
            layer = params[f"layer_{number}"]
            states = _recur(gates, layer, words.lengths, len(index))
            if following := params.get(f"layer_{number + 1}"):
                gates = _projected(states, following["kernel"])
        return states.swapaxes(0, 1)

    def _project_distinct(self, words: WordBatch) -> Float[Array, "distinct 2*gates"]:
        params, (chars, _, vectors) = self.variables["params"], words.distinct
        spelling = CharCNN(self.alphabet, self.char_size, self.char_filters, parent=None)
        kernel, size = params["layer_0"]["kernel"], min(len(chars), MATMUL_ROWS)

        def project(start: Array | int) -> Array:
            own, vector = (lax.dynamic_slice_in_dim(x, start, size) for x in (chars, vectors))
            spelled: Any = spelling.apply({"params": params["chars"]}, own)
            return jnp.concatenate([vector.astype(jnp.float32), spelled], axis=-1) @ kernel

        def fill(block: Array, table: Array) -> Array:
            return lax.dynamic_update_slice_in_dim(table, project(block * size), block * size, 0)

        if size == len(chars):
            return project(0)
        table = jnp.zeros((len(chars), kernel.shape[1]), jnp.float32)
        return lax.fori_loop(0, words.index.max() // size + 1, fill, table)


def _looked_up(table: Float[Array, "rows 2*gates"], index: Int[Array, "time batch"]) -> Gates:
    halves = table.reshape(2 * len(table), -1)
    return lambda ahead, back: halves.at[jnp.stack([2 * index[ahead], 2 * index[back] + 1])].get(
        mode="promise_in_bounds"
    )


def _projected(inputs: Float[Array, "time batch size"], kernel: Array) -> Gates:
    time, batch, size = inputs.shape
    if batch < MATMUL_ROWS:
        places = jnp.arange(time * batch).reshape(time, batch)
        return _looked_up(inputs.reshape(-1, size) @ kernel, places)
    kernels = jnp.stack(jnp.split(kernel, 2, axis=1))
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
