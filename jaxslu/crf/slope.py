"""The derivative of a log-partition, from its marginals rather than through the scans."""

from typing import NoReturn

import jax
import jax.numpy as jnp
from jax import Array

from jaxslu.crf.chain import Chain, dot, finite
from jaxslu.crf.guarded import Solved


def slope(chain: Chain, solved: Solved) -> Array:
    """Zeros [...] with the derivative of the free log-partition, less that of the masked one."""
    # Any finite number would do, provided that `vmap` sees it vary with the row.
    anchor = finite(solved.terms[0, 0])
    return _with_slope(anchor, chain, solved) - anchor


@jax.custom_jvp
def _with_slope(value: Array, chain: Chain, solved: Solved) -> Array:
    return value


@_with_slope.defjvp
def _tangent(primals: tuple, tangents: tuple) -> tuple[Array, Array]:
    """Under a caller's `vmap`, a `custom_vjp` would build tags x tags numbers for every row.

    This rule is linear in the tangents, so it transposes to one product for the whole batch.
    """
    value, chain, solved = primals
    chain, solved = _first_order_only(chain, solved)
    change: Chain = tangents[1]
    with jax.named_scope("crf_gradient"):
        marginals = jnp.moveaxis(_net(solved.marginals(), 1), 0, -2)
        is_real = jnp.moveaxis(chain.is_real, 0, -1)[..., None]
        last = jnp.maximum(chain.lengths - 1, 0)[..., None, None]
        at_end = jnp.take_along_axis(marginals, last, -2, mode="promise_in_bounds")[..., 0, :]
        total = (marginals * jnp.where(is_real, change.emissions, 0)).sum((-2, -1))
        total += dot(marginals[..., 0, :], change.start) + dot(at_end, change.end)
        return value, total + _net(solved.expected_moves(chain.transitions, change.transitions), 0)


def _net(values: Array, axis: int) -> Array:
    free, *masked = jnp.unstack(values, axis=axis)
    return free - masked[0] if masked else free


@jax.custom_jvp
def _first_order_only(chain: Chain, solved: Solved) -> tuple[Chain, Solved]:
    return chain, solved


@_first_order_only.defjvp
def _refuse(primals: tuple, tangents: tuple) -> NoReturn:
    raise NotImplementedError(
        "the CRF's log-partition and losses have first derivatives only; crf.marginals, which is "
        "the log-partition's gradient by the emissions, can be differentiated"
    )
