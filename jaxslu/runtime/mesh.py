"""Data parallelism. One device, several devices and several hosts take the same path."""

import functools
from typing import Any

import jax
import numpy as np
from jax.experimental import multihost_utils
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from jaxslu.batches.words import Distinct
from jaxslu.errors import UserError


@functools.cache
def data_mesh(local: bool = False) -> Mesh:
    """Every device of the job or, if `local`, this process's first one."""
    return Mesh(np.array(jax.local_devices()[:1] if local else jax.devices()), ("data",))


def replicated(mesh: Mesh) -> NamedSharding:
    return NamedSharding(mesh, PartitionSpec())


def replicate[Tree](tree: Tree, mesh: Mesh) -> Tree:
    """Copies values that every process holds alike to all devices."""
    return jax.tree.map(lambda leaf: _put(leaf, replicated(mesh)), tree)


def shard[Tree](batch: Tree, mesh: Mesh, axis: int = 0) -> Tree:
    """Splits rows over the devices, each host feeding its own; all get the distinct words."""
    rows = NamedSharding(mesh, PartitionSpec(*[None] * axis, "data"))
    return jax.tree.map(
        lambda part: replicate(part, mesh) if isinstance(part, Distinct) else _put(part, rows),
        batch,
        is_leaf=lambda part: isinstance(part, Distinct),
    )


def require_divisible(batch_size: int) -> None:
    if batch_size % (devices := jax.device_count()):
        raise UserError(
            f"train.batch_size={batch_size} must be a multiple of the {devices} devices"
        )


def is_writer() -> bool:
    """One process writes the files and prints the results."""
    return jax.process_index() == 0


def anyone(flag: bool) -> bool:
    """Whether any process raises the flag. All must ask together."""
    if jax.process_count() == 1:
        return flag
    return bool(multihost_utils.process_allgather(np.array(flag)).any())


def _put(value: Any, sharding: NamedSharding) -> jax.Array:
    if isinstance(value, jax.Array) and value.sharding == sharding:
        return value
    value = np.asarray(value)
    return jax.make_array_from_process_local_data(sharding, value, value.shape)
