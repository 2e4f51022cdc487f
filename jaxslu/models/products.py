"""Matrix products that round only what they multiply: results and gradients are float32.

Autodiff in bfloat16 would sum a bias's gradient in it. That loses digits, and on a CPU it takes a
quarter of a training step.
"""

import functools

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

contract = functools.partial(jnp.einsum, preferred_element_type=jnp.float32)


def project(
    x: Float[Array, "*rows size"],
    kernel: Float[Array, "size features"],
    bias: Float[Array, " features"],
    dtype: str,
) -> Float[Array, "*rows features"]:
    rows = x.reshape(-1, x.shape[-1]).astype(jnp.float32)
    return (_multiply(dtype, rows, kernel) + bias[None]).reshape(*x.shape[:-1], -1)


@functools.partial(jax.custom_vjp, nondiff_argnums=(0,))
def _multiply(dtype: str, rows: Array, kernel: Array) -> Array:
    return _forward(dtype, rows, kernel)[0]


def _forward(dtype: str, rows: Array, kernel: Array) -> tuple[Array, tuple[Array, Array]]:
    rounded = rows.astype(dtype), kernel.astype(dtype)
    return contract("rs,sf->rf", *rounded), rounded


def _backward(dtype: str, rounded: tuple[Array, Array], gradient: Array) -> tuple[Array, Array]:
    """Autodiff would leave the gradient in float32, and so multiply at half the speed."""
    (rows, kernel), gradient = rounded, gradient.astype(dtype)
    return contract("rf,sf->rs", gradient, kernel), contract("rs,rf->sf", rows, gradient)


_multiply.defvjp(_forward, _backward)
