"""A dense layer that rounds only what it multiplies: results and gradients are float32.

Linen's would sum the bias's gradient in bfloat16. That loses digits, and on a CPU it takes a
quarter of the training step.
"""

import functools

import jax
import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, Float

# With `.T` and `@`, XLA's CPU back end would copy each transpose.
_contract = functools.partial(jnp.tensordot, preferred_element_type=jnp.float32)


class Dense(nn.Module):
    features: int
    dtype: str

    @nn.compact
    def __call__(self, x: Float[Array, "*rows size"]) -> Float[Array, "*rows features"]:
        kernel = self.param("kernel", nn.initializers.zeros, (x.shape[-1], self.features))
        bias = self.param("bias", nn.initializers.zeros, (self.features,))
        rows = x.reshape(-1, x.shape[-1]).astype(jnp.float32)
        return (_multiply(self.dtype, rows, kernel) + bias[None]).reshape(*x.shape[:-1], -1)


@functools.partial(jax.custom_vjp, nondiff_argnums=(0,))
def _multiply(dtype: str, rows: Array, kernel: Array) -> Array:
    return _forward(dtype, rows, kernel)[0]


def _forward(dtype: str, rows: Array, kernel: Array) -> tuple[Array, tuple[Array, Array]]:
    rounded = rows.astype(dtype), kernel.astype(dtype)
    return _contract(*rounded, (1, 0)), rounded


def _backward(dtype: str, rounded: tuple[Array, Array], gradient: Array) -> tuple[Array, Array]:
    """Autodiff would leave the gradient in float32, and so multiply at half the speed."""
    (rows, kernel), gradient = rounded, gradient.astype(dtype)
    return _contract(gradient, kernel, (1, 1)), _contract(rows, gradient, (0, 0))


_multiply.defvjp(_forward, _backward)
