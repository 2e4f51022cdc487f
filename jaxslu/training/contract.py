"""What a task gives the trainer, which knows nothing else about it."""

from collections.abc import Hashable
from typing import Any, Protocol

import numpy as np
from jaxtyping import Array, Float, Int, UInt32

from jaxslu.batches.plan import Dealt, Plan
from jaxslu.batches.words import Batch
from jaxslu.models.params import Params


class Objective(Hashable, Protocol):
    """A pure loss. Equal objectives share their compiled steps, so settings that a sweep varies
    belong in the batch."""

    def __call__(
        self, network: Any, batch: Batch, noise: UInt32[Array, ""], /
    ) -> tuple[Float[Array, ""], dict[str, Float[Array, ""]]]:
        """The loss, and other scalars to log. `noise` seeds this step's dropout."""


class Sampler(Protocol):
    """Makes batches, the same on each call and on each host."""

    @property
    def plan(self) -> Plan: ...

    def deal(self, rng: np.random.Generator) -> Dealt:
        """An epoch's batches, as numbers of the sampler's own for their rows."""

    def batches(
        self, shape: int, rows: Int[np.ndarray, "steps rows"], noise: UInt32[np.ndarray, " steps"]
    ) -> Batch:
        """Some batches of one of the plan's shapes, stacked. A row of `NOTHING` is empty."""


class Trainee(Protocol):
    """One model and its data."""

    @property
    def objective(self) -> Objective: ...

    @property
    def sampler(self) -> Sampler: ...

    @property
    def dtype(self) -> str:
        """Of the matmuls."""

    @property
    def work(self) -> int:
        """The encoder's multiplications for each position."""

    @property
    def epochs(self) -> int: ...

    @property
    def rates(self) -> tuple[float, float]:
        """The peak learning rates: of the heads, and of the encoder with the word table."""

    @property
    def frozen_table(self) -> Float[np.ndarray, "rows size"] | None:
        """The word vectors, if they are not among the parameters."""

    def param_shapes(self) -> Params: ...

    def initial_params(self) -> Params: ...

    def rehearse(self, params: Params) -> None:
        """Runs while the step compiles, so that what `dev_scores` needs can compile beside it."""

    def dev_scores(self, params: Params) -> dict[str, float]:
        """Scores to log. The model with the highest mean of them is kept, or with none the last."""
