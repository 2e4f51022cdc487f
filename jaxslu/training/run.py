"""One model's record as it trains: its checkpoints, learning curves and TensorBoard scalars."""

import dataclasses
import functools
import operator
import statistics
import sys
from typing import Any

import jax
import numpy as np
from etils import epath
from jaxtyping import Float

from jaxslu.config import Config
from jaxslu.errors import UserError
from jaxslu.models.params import Params
from jaxslu.runtime.mesh import is_writer, local_copy
from jaxslu.training.checkpoints import Checkpoints
from jaxslu.training.contract import Trainee
from jaxslu.training.saver import Saver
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

    def __init__(self, task: Trainee, config: Config, folder: epath.Path) -> None:
        self.task, self.config, self.folder = task, config, folder
        self.checkpoints = Checkpoints(folder / "checkpoints")
        step = self.checkpoints.latest_step()
        self.progress = Progress(**self.checkpoints.restore_progress(step)) if step else Progress()
        self.per_epoch = task.sampler.plan.steps
        self.total_steps = task.epochs * self.per_epoch
        if not 0 < self.progress.place < self.per_epoch:
            self.progress.place, self.progress.sums = 0, {}
        self.loss = float("nan")  # The mean of the last call.
        self._saver = Saver()
        self._board: Any = None
        self._best: Params | None = None  # Unless it is from before this process.

    @property
    def position(self) -> int:
        """The next step, counted in this device's epochs."""
        return len(self.progress.history) * self.per_epoch + self.progress.place

    def starting_state(self) -> State:
        if self.progress.step:
            return self.checkpoints.restore_state(self.progress.step, self._shapes)
        return initial_state(self.task.initial_params())

    def best_params(self) -> Params:
        if self._best is None:
            return self.checkpoints.restore_state(self.checkpoints.best_step(), self._shapes).params
        return jax.device_get(self._best)

    def open(self) -> None:
        """Before the first step. Its imports are slow."""
        if is_writer():
            self.checkpoints.create()
            self._board = _summary_writer(self.folder / "tensorboard", self.progress.step)

    def record(self, scalars: dict[str, Float[np.ndarray, " steps"]]) -> None:
        """Takes in the scalars of some steps."""
        progress, values = self.progress, np.array([*scalars.values()], np.float64)
        if not (is_finite := np.isfinite(values).all(axis=0)).all():
            step = progress.step + int(is_finite.argmin()) + 1
            raise self._not_finite("loss or its gradient is", step)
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
        """Starts a checkpoint. Only one that is scored on the dev data can be the best."""
        progress, score, is_best = self.progress, None, False
        kept = local_copy(state)  # The next call consumes `state`.
        if is_scored:
            dev = {f"dev/{k}": value for k, value in self.task.dev_scores(state.params).items()}
            score = statistics.fmean(dev.values() or [0])
            is_best = all(score >= epoch.get("score", score) for epoch in progress.history)
            progress.history[-1] |= dev and dev | {"score": score}
            self._best = kept.params if is_best else self._best
            self._log(dev)
        if is_writer():
            write = functools.partial(self._write, kept, dataclasses.asdict(progress), score)
            self._saver.add(write, is_best)

    def close(self) -> None:
        if self._board:
            self._board.close()
        self._saver.wait()

    @functools.cached_property
    def _shapes(self) -> State:
        return jax.eval_shape(initial_state, self.task.param_shapes())

    def _write(self, state: State, progress: dict[str, Any], score: float | None) -> None:
        state = jax.device_get(state)
        if not all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(state.params)):
            raise self._not_finite("weights are", progress["step"])
        self.checkpoints.save(state, progress, score)

    def _log(self, scalars: dict[str, float]) -> None:
        for name, value in scalars.items() if self._board else ():
            self._board.add_scalar(name, value, self.progress.step)

    def _not_finite(self, what: str, step: int) -> UserError:
        return UserError(
            f"the {what} not finite at step {step}, so training stopped and left any checkpoint "
            f"in {self.folder} as it was. Try a lower train.learning_rate, or "
            "train.precision=float32"
        )


def _summary_writer(folder: epath.Path, step: int) -> Any:
    # Where PyTorch is installed, tensorboardX would spend seconds on importing it for one type.
    is_hidden = sys.modules.setdefault("torch", None) is None  # type: ignore[arg-type]
    try:
        from tensorboardX import SummaryWriter
    finally:
        if is_hidden:
            del sys.modules["torch"]
    # TensorBoard hides what a killed run logged after its last checkpoint.
    return SummaryWriter(str(folder), purge_step=step)
