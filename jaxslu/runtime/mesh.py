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
    everywhere = replicated(mesh)
    return jax.tree.map(lambda leaf: _put(leaf, everywhere), tree)


def local_copy[Tree](tree: Tree) -> Tree:
    """Of replicated arrays, on this process's first device. It needs no compilation."""
    own = jax.tree.map(lambda leaf: leaf.addressable_data(0), tree)
    return jax.device_put(own, may_alias=False)


def row_shardings(batch: Any, mesh: Mesh) -> Any:
    """Rows are split over the devices, and all get the distinct words."""

    def sharding(part: Any) -> Any:
        axes = PartitionSpec() if isinstance(part, Distinct) else PartitionSpec("data")
        return jax.tree.map(lambda _: NamedSharding(mesh, axes), part)

    return jax.tree.map(sharding, batch, is_leaf=lambda part: isinstance(part, Distinct))


def shard[Tree](batch: Tree, mesh: Mesh) -> Tree:
    """Each host feeds its own devices' rows."""
    return jax.tree.map(_put, batch, row_shardings(batch, mesh))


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
