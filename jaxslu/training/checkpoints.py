"""Orbax checkpoints: the latest, to resume from, and the best on dev data."""

import functools
import operator
from typing import Any

import jax
from etils import epath
from jax.sharding import Mesh

from jaxslu.errors import UserError
from jaxslu.runtime.mesh import replicated
from jaxslu.training.step import State


class Checkpoints:
    """Saves in the background. All processes of a job must make the same calls."""

    def __init__(self, folder: epath.Path) -> None:
        self._folder = folder

    @functools.cached_property
    def _ocp(self) -> Any:
        """Orbax is slow to import, and a new run has no use for it before its first save."""
        import orbax.checkpoint

        return orbax.checkpoint

    @functools.cached_property
    def _manager(self) -> Any:
        ocp, score = self._ocp, operator.itemgetter("score")
        policies = ocp.checkpoint_managers
        best = policies.BestN(get_metric_fn=score, n=1, keep_checkpoints_without_metrics=False)
        options = ocp.CheckpointManagerOptions(
            best_fn=score,
            preservation_policy=policies.AnyPreservationPolicy([policies.LatestN(1), best]),
            cleanup_tmp_directories=True,
        )
        # Weights hardly compress, and trying takes the cores away from training.
        handlers = {
            "state": ocp.PyTreeCheckpointHandler(use_compression=False),
            "progress": ocp.JsonCheckpointHandler(),
        }
        return ocp.CheckpointManager(self._folder, options=options, item_handlers=handlers)

    def latest_step(self) -> int:
        return (self._manager.latest_step() or 0) if self._folder.exists() else 0

    def best_step(self) -> int:
        return self._manager.best_step()

    def save(self, step: int, state: State, progress: Any, score: float | None) -> None:
        """`progress` is anything that JSON holds. Only a step with a `score` can be the best."""
        args = self._ocp.args
        items = args.Composite(state=args.PyTreeSave(state), progress=args.JsonSave(progress))
        self.wait()
        self._manager.save(
            step, args=items, metrics=None if score is None else {"score": score}, force=True
        )

    def restore_progress(self, step: int) -> Any:
        args = self._ocp.args
        return self._restore(step, progress=args.JsonRestore())["progress"]

    def restore_state(self, step: int, like: State, mesh: Mesh) -> State:
        """Onto this mesh, whatever the mesh was that saved it."""
        where = self._ocp.ArrayRestoreArgs(sharding=replicated(mesh))
        args = self._ocp.args.PyTreeRestore(like, restore_args=jax.tree.map(lambda _: where, like))
        return self._restore(step, state=args)["state"]

    def wait(self) -> None:
        """Returns once the last save is on disk."""
        try:
            if "_manager" in vars(
                self
            ):  # Making one would need every process, even after an error.
                self._manager.wait_until_finished()
        except (OSError, ValueError) as error:  # TensorStore reports a full disk as a ValueError.
            raise UserError(
                f"could not write a checkpoint to {self._folder}: {error}. The one before it is "
                "intact; mend the cause and run the same command to resume"
            ) from None

    def _restore(self, step: int, **items: Any) -> Any:
        return self._manager.restore(step, args=self._ocp.args.Composite(**items))
