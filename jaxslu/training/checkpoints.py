"""Orbax checkpoints: the latest, to resume from, and the best on dev data."""

import contextlib
import functools
import json
import operator
import zlib
from collections.abc import Iterator
from typing import Any

import jax
import numpy as np
from etils import epath

from jaxslu.errors import UserError
from jaxslu.runtime.mesh import is_writer
from jaxslu.training.step import State


class Checkpoints:
    """Every process has the whole state, so one writes alone and each reads for itself."""

    def __init__(self, folder: epath.Path) -> None:
        self._folder = folder

    @functools.cached_property
    def _ocp(self) -> Any:
        """Orbax is slow to import, and a new run can do that while its step compiles."""
        import orbax.checkpoint

        return orbax.checkpoint

    @functools.cached_property
    def _manager(self) -> Any:
        ocp, score, rank = self._ocp, operator.itemgetter("score"), jax.process_index()
        policies = ocp.checkpoint_managers
        best = policies.BestN(get_metric_fn=score, n=1, keep_checkpoints_without_metrics=False)
        alone = ocp.options.MultiprocessingOptions(primary_host=rank, active_processes={rank})
        options = ocp.CheckpointManagerOptions(
            best_fn=score,
            preservation_policy=policies.AnyPreservationPolicy([policies.LatestN(1), best]),
            cleanup_tmp_directories=is_writer(),
            create=False,
            enable_async_checkpointing=False,
            multiprocessing_options=alone,
        )
        # Weights hardly compress, and trying takes the cores away from training.
        arrays = ocp.PyTreeCheckpointHandler(use_compression=False, multiprocessing_options=alone)
        record = ocp.JsonCheckpointHandler(multiprocessing_options=alone)
        handlers = ocp.DefaultCheckpointHandlerRegistry()
        for args in ocp.args.PyTreeSave, ocp.args.PyTreeRestore:
            handlers.add("state", args, arrays)
        for args in ocp.args.JsonSave, ocp.args.JsonRestore:
            handlers.add("progress", args, record)
        return ocp.CheckpointManager(self._folder, options=options, handler_registry=handlers)

    def create(self) -> None:
        """Before the first `save`."""
        with self._writing():
            self._folder.mkdir(parents=True, exist_ok=True)
            self._manager.latest_step()

    def latest_step(self) -> int:
        with self._reading():
            return (self._manager.latest_step() or 0) if self._folder.exists() else 0

    def best_step(self) -> int:
        with self._reading():
            return operator.index(self._manager.best_step())

    def save(self, state: State, progress: dict[str, Any], score: float | None) -> None:
        """JSON must hold `progress`, which has the step. Only one with a `score` can be best."""
        progress = progress | {"state_checksum": _checksum(state)}
        progress |= {"checksum": _checksum(json.dumps(progress, sort_keys=True).encode())}
        args = self._ocp.args
        items = args.Composite(state=args.PyTreeSave(state), progress=args.JsonSave(progress))
        metrics = None if score is None else {"score": score}
        with self._writing():
            self._manager.save(progress["step"], args=items, metrics=metrics, force=True)

    def restore_progress(self, step: int) -> dict[str, Any]:
        return self._restore_record(step)[0]

    def restore_state(self, step: int, like: State) -> State:
        """On the host, whatever devices saved it."""
        where = self._ocp.RestoreArgs(restore_type=np.ndarray)
        args = self._ocp.args.PyTreeRestore(like, restore_args=jax.tree.map(lambda _: where, like))
        checksum = self._restore_record(step)[1]
        with self._reading(step):
            state = self._manager.restore(step, args=self._ocp.args.Composite(state=args))["state"]
            _verify(state, checksum)
        return state

    def _restore_record(self, step: int) -> tuple[dict[str, Any], int | None]:
        """The progress, and the checksum of the state. Format 1 has no checksums."""
        args = self._ocp.args.Composite(progress=self._ocp.args.JsonRestore())
        with self._reading(step):
            progress = self._manager.restore(step, args=args)["progress"]
            checksum = progress.pop("checksum", None)
            _verify(json.dumps(progress, sort_keys=True).encode(), checksum)
            return progress, progress.pop("state_checksum", None)

    @contextlib.contextmanager
    def _reading(self, step: int | None = None) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Orbax raises each reader's own, and plain Exception too.
            raise UserError(
                f"the checkpoint in {self._folder / str(step or '')} is damaged "
                f"({_first_line(error)}); restore it from a copy, or delete {self._folder} to "
                "train again"
            ) from None

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError) as error:  # TensorStore reports a full disk as a ValueError.
            raise UserError(
                f"could not write a checkpoint to {self._folder}: {_first_line(error)}. The one "
                "before it is intact; mend the cause and run the same command to resume"
            ) from None


def _checksum(tree: Any) -> int:
    leaves = (np.ascontiguousarray(leaf).data for leaf in jax.tree.leaves(tree))
    return functools.reduce(lambda total, data: zlib.crc32(data, total), leaves, 0)


def _verify(tree: Any, checksum: int | None) -> None:
    if checksum is not None and _checksum(tree) != checksum:
        raise ValueError("its checksum does not match")


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].partition(" [source locations")[0]
