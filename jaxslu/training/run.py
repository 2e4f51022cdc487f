"""One model's record as it trains: its checkpoints, learning curves and TensorBoard scalars."""

import dataclasses
import functools
import math
import statistics
from typing import Any

import jax
import numpy as np
from etils import epath
from ml_collections import ConfigDict

from jaxslu.errors import UserError
from jaxslu.runtime.mesh import is_writer
from jaxslu.task import Task
from jaxslu.training.checkpoints import Checkpoints
from jaxslu.training.step import State


@dataclasses.dataclass
class Progress:
    """What a checkpoint holds beside the arrays."""

    step: int = 0
    sums: dict[str, float] = dataclasses.field(default_factory=dict)  # Over this epoch so far.
    history: list[dict[str, float]] = dataclasses.field(default_factory=list)  # One an epoch.


class Run:
    """Picks up from the folder's latest checkpoint, if it has one."""

    def __init__(self, task: Task, config: ConfigDict, folder: epath.Path) -> None:
        self.task, self.config, self.folder = task, config, folder
        self.checkpoints = Checkpoints(folder / "checkpoints")
        step = self.checkpoints.latest_step()
        self.progress = Progress(**self.checkpoints.restore_progress(step)) if step else Progress()
        self.total_steps = config.train.epochs * task.steps_per_epoch

    def record(self, steps: list[dict[str, float]]) -> None:
        """Takes in the scalars of some steps."""
        for scalars in steps:
            self.progress.step += 1
            self._require(all(map(math.isfinite, scalars.values())), "loss or its gradient is")
            for name, value in scalars.items():
                self.progress.sums[name] = self.progress.sums.get(name, 0) + value
        self._log({f"train/{k}": statistics.fmean(s[k] for s in steps) for k in steps[0]})

    def save(self, state: State) -> None:
        """Writes a checkpoint, which at the end of an epoch is scored on the dev data."""
        leaves = jax.tree.leaves(state.params)
        self._require(all(np.isfinite(np.asarray(leaf)).all() for leaf in leaves), "weights are")
        progress, per_epoch, score = self.progress, self.task.steps_per_epoch, None
        if progress.step % per_epoch == 0:
            dev = {f"dev/{k}": value for k, value in self.task.dev_scores(state.params).items()}
            train = {f"train/{k}": total / per_epoch for k, total in progress.sums.items()}
            progress.sums, score = {}, statistics.fmean(dev.values())
            progress.history.append(train | dev | {"score": score})
            self._log(dev)
        self.checkpoints.save(progress.step, state, dataclasses.asdict(progress), score)

    def close(self) -> None:
        if "_board" in vars(self):
            self._board.close()
        self.checkpoints.wait()

    @functools.cached_property
    def _board(self) -> Any:
        from tensorboardX import SummaryWriter

        # TensorBoard hides what a killed run logged after its last checkpoint.
        return SummaryWriter(str(self.folder / "tensorboard"), purge_step=self.progress.step)

    def _log(self, scalars: dict[str, float]) -> None:
        if is_writer():
            for name, value in scalars.items():
                self._board.add_scalar(name, value, self.progress.step)

    def _require(self, is_finite: bool, what: str) -> None:
        if not is_finite:
            raise UserError(
                f"the {what} not finite at step {self.progress.step}, so training stopped and "
                f"left any checkpoint in {self.folder} as it was. Try a lower "
                "train.learning_rate, or train.precision=float32"
            )
