"""A bidirectional LSTM layer that keeps everything it can out of the recurrence."""

import functools

import jax
import jax.numpy as jnp
from flax import linen as nn
from jax import lax
from jaxtyping import Array, Bool, Float, Int

from jaxslu.crf.chain import scan
from jaxslu.models.products import contract, project
from jaxslu.runtime.devices import pace

_UNROLL = 32

Gates = Float[Array, "time 2 batch gates"]  # Axis 1 is the direction; the second runs backwards.
States = Float[Array, "time 2 batch units"]
Mask = Bool[Array, "time 2 batch 1"]
Weights = Float[Array, "2 units gates"]


class BiLSTM(nn.Module):
    """Gates are ordered input, forget, update, output. States are zero in the padding."""

    units: int
    dtype: str = "float32"  # Of the matmuls. Weights and the cell state stay float32.

    @nn.compact
    def __call__(
        self,
        inputs: Float[Array, "*words size"],
        mask: Bool[Array, "time batch"],
        index: Int[Array, "time batch"] | None = None,
    ) -> Float[Array, "time batch 2*units"]:
        """`inputs` is [time, batch, size], or [distinct, size] with an `index` into it."""
        units, size = self.units, inputs.shape[-1]
        kernel = self.param("kernel", nn.initializers.lecun_uniform(), (size, 2 * 4 * units))
        bias = self.param("bias", nn.initializers.zeros, (2 * 4 * units,))
        recurrent = self.param(
            "recurrent", nn.initializers.lecun_uniform(batch_axis=0), (2, units, 4 * units)
        )

        # A unit whose weights are zero stays zero.
        spare = 0 if self.dtype == "float32" else -units % pace().tile
        kernel, bias, recurrent = (_widen(x, units, spare) for x in (kernel, bias, recurrent))
        recurrent = jnp.pad(recurrent, ((0, 0), (0, spare), (0, 0)))

        gates = project(inputs, kernel, bias, self.dtype)
        forward, backward = jnp.split(gates if index is None else gates[index], 2, axis=-1)
        both = jnp.stack([mask, mask[::-1]], axis=1)[..., None]
        states = _recur(self.dtype, jnp.stack([forward, backward[::-1]], axis=1), recurrent, both)
        ahead, back = jnp.unstack(states[..., :units], axis=1)
        return jnp.concatenate([ahead, back[::-1]], axis=-1)

    def over(
        self, states: Float[Array, "batch time size"], lengths: Int[Array, " batch"]
    ) -> Float[Array, "batch time 2*units"]:
        """As a layer above an encoder."""
        mask = jnp.arange(states.shape[1])[:, None] < lengths[None]
        return self(states.swapaxes(0, 1), mask).swapaxes(0, 1).astype(states.dtype)


def _widen(array: Array, units: int, spare: int) -> Array:
    """Adds `spare` zero columns after every `units` columns."""
    if not spare:
        return array
    blocks = array.reshape(*array.shape[:-1], -1, units)
    return jnp.pad(blocks, [(0, 0)] * array.ndim + [(0, spare)]).reshape(*array.shape[:-1], -1)


def cell(gates: Array, memory: Array, mask: Array) -> tuple[Array, Array]:
    enter, keep, update, show = jnp.split(gates, 4, axis=-1)
    # The forget gate starts open, so that early training sees the whole utterance.
    memory = _sigmoid(keep + 1) * memory + _sigmoid(enter) * jnp.tanh(update)
    # With no memory in the padding, the backward direction starts afresh at the last word.
    memory = jnp.where(mask, memory, 0)
    return _sigmoid(show) * jnp.tanh(memory), memory


def _sigmoid(x: Array) -> Array:
    return 0.5 * jnp.tanh(0.5 * x) + 0.5


def multiply(values: Array, weights: Array, is_zero: Array, spec: str = "dbu,dug->dbg") -> Array:
    """One step's matmul. A CPU skips the first, which is a tenth of a short utterance's."""

    def whole(values: Array, weights: Array) -> Array:
        return contract(spec, values.astype(weights.dtype), weights)

    def skipping(values: Array, weights: Array) -> Array:
        like = jax.eval_shape(whole, values, weights)
        return lax.cond(is_zero, lambda *_: jnp.zeros(like.shape), whole, values, weights)

    return lax.platform_dependent(values, weights, cpu=skipping, default=whole)


def _forward(dtype: str, inputs: Gates, weights: Weights, mask: Mask) -> tuple[States, tuple]:
    weights = weights.astype(dtype)

    def step(carry: tuple, token: tuple) -> tuple[tuple, tuple]:
        (state, memory), (gates, real, is_first) = carry, token
        gates += multiply(state, weights, is_first)
        state, remembered = cell(gates, memory, real)
        return (state, remembered), (state, gates, memory)

    zeros = jnp.zeros((*inputs.shape[1:3], weights.shape[1]), jnp.float32)
    tokens = (inputs, mask, jnp.arange(inputs.shape[0]) == 0)
    _, (states, gates, memories) = scan(step, (zeros, zeros), tokens, unroll=_UNROLL)
    return states, (states, gates, memories, weights, mask)


def _backward(dtype: str, saved: tuple, d_states: States) -> tuple[Gates, Weights, None]:
    """Autodiff would add to the weights' gradient at each step; here it is one large matmul."""
    states, gates, memories, weights, mask = saved

    def step(carry: tuple, token: tuple) -> tuple[tuple, Array]:
        (d_next, d_memory), (d_state, gates, memory, real, is_last) = carry, token
        d_state += multiply(d_next, weights, is_last, "dbg,dug->dbu")
        _, pull_back = jax.vjp(lambda gates, memory: cell(gates, memory, real), gates, memory)
        d_gates, d_memory = pull_back((d_state, d_memory))
        return (d_gates, d_memory), d_gates

    zeros = (jnp.zeros_like(gates[0]), jnp.zeros_like(memories[0]))
    tokens = (d_states, gates, memories, mask, jnp.arange(len(gates)) == len(gates) - 1)
    _, d_gates = scan(step, zeros, tokens, reverse=True, unroll=_UNROLL)
    pair = (x.astype(dtype) for x in (states[:-1], d_gates[1:]))
    return d_gates, contract("tdbu,tdbg->dug", *pair), None


@functools.partial(jax.custom_vjp, nondiff_argnums=(0,))
def _recur(dtype: str, inputs: Gates, weights: Weights, mask: Mask) -> States:
    return _forward(dtype, inputs, weights, mask)[0]


_recur.defvjp(_forward, _backward)
