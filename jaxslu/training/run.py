"""One model's record as it trains: its checkpoints, learning curves and TensorBoard scalars."""

import dataclasses
import functools
import operator
import statistics
from typing import Any

import jax
import numpy as np
from etils import epath
from jax.sharding import Mesh
from jaxtyping import Float
from ml_collections import ConfigDict

from jaxslu.errors import UserError
from jaxslu.runtime.mesh import is_writer
from jaxslu.task import Params, Task
from jaxslu.training.checkpoints import Checkpoints
from jaxslu.training.step import State, initial_state


@dataclasses.dataclass
class Progress:
    """What a checkpoint holds beside the arrays."""

    step: int = 0  # How many were taken. It names the checkpoint.
    history: list[dict[str, float]] = dataclasses.field(default_factory=list)  # One an epoch.
    # The run's place is kept by epoch, as another kind of device cuts an epoch into other steps.
    place: int = 0  # The steps of the present epoch so far,
    sums: dict[str, float] = dataclasses.field(default_factory=dict)  # and their scalars.


class Run:
    """Picks up from the folder's latest checkpoint, if it has one."""

    def __init__(self, task: Task, config: ConfigDict, folder: epath.Path) -> None:
        self.task, self.config, self.folder = task, config, folder
        self.checkpoints = Checkpoints(folder / "checkpoints")
        step = self.checkpoints.latest_step()
        self.progress = Progress(**self.checkpoints.restore_progress(step)) if step else Progress()
        self.per_epoch = task.sampler.plan.steps if task.sampler else 0
        self.total_steps = config.train.epochs * self.per_epoch
        if not 0 < self.progress.place < self.per_epoch:
            self.progress.place, self.progress.sums = 0, {}
        self.loss = float("nan")  # The mean of the last call.

    @property
    def position(self) -> int:
        """The next step, counted in this device's epochs."""
        return len(self.progress.history) * self.per_epoch + self.progress.place

    def starting_state(self, mesh: Mesh) -> State:
        if self.progress.step:
            return self.checkpoints.restore_state(self.progress.step, self._shapes, mesh)
        return initial_state(self.task.initial_params())

    def best_params(self, mesh: Mesh) -> Params:
        return self.checkpoints.restore_state(
            self.checkpoints.best_step(), self._shapes, mesh
        ).params

    def record(self, scalars: dict[str, Float[np.ndarray, " steps"]]) -> None:
        """Takes in the scalars of some steps."""
        progress, values = self.progress, np.array([*scalars.values()], np.float64)
        is_finite = np.isfinite(values).all(axis=0)
        self._require(is_finite.all(), "loss or its gradient is", is_finite.argmin() + 1)
        progress.step += values.shape[1]
        means = dict(zip(scalars, values.mean(axis=1).tolist(), strict=True))
        self.loss = means["loss"]
        self._log({f"train/{name}": mean for name, mean in means.items()})
        while values.size:
            own, values = np.split(values, [self.per_epoch - progress.place], axis=1)
            for name, steps in zip(scalars, own.tolist(), strict=True):
                progress.sums[name] = functools.reduce(
                    operator.add, steps, progress.sums.get(name, 0)
                )
            progress.place += own.shape[1]
            if progress.place == self.per_epoch:
                sums, progress.sums, progress.place = progress.sums, {}, 0
                progress.history.append({f"train/{k}": v / self.per_epoch for k, v in sums.items()})

    def save(self, state: State, is_scored: bool) -> None:
        """Writes a checkpoint. Only one that is scored on the dev data can be the best."""
        leaves = jax.tree.leaves(state.params)
        self._require(all(np.isfinite(np.asarray(leaf)).all() for leaf in leaves), "weights are")
        progress, score = self.progress, None
        if is_scored:
            dev = {f"dev/{k}": value for k, value in self.task.dev_scores(state.params).items()}
            score = statistics.fmean(dev.values())
            progress.history[-1] |= dev | {"score": score}
            self._log(dev)
        self.checkpoints.save(progress.step, state, dataclasses.asdict(progress), score)

    def close(self) -> None:
        if "_board" in vars(self):
            self._board.close()
        self.checkpoints.wait()

    @functools.cached_property
    def _shapes(self) -> State:
        return jax.eval_shape(initial_state, self.task.param_shapes())

    @functools.cached_property
    def _board(self) -> Any:
        from tensorboardX import SummaryWriter

        # TensorBoard hides what a killed run logged after its last checkpoint.
        return SummaryWriter(str(self.folder / "tensorboard"), purge_step=self.progress.step)

    def _log(self, scalars: dict[str, float]) -> None:
        if is_writer():
            for name, value in scalars.items():
                self._board.add_scalar(name, value, self.progress.step)

    def _require(self, is_finite: bool | np.bool, what: str, ahead: int | np.intp = 0) -> None:
        if not is_finite:
            raise UserError(
                f"the {what} not finite at step {self.progress.step + ahead}, so training stopped "
                f"and left any checkpoint in {self.folder} as it was. Try a lower "
                "train.learning_rate, or train.precision=float32"
            )
