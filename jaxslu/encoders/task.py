"""The half of a `Trainee` that is the same for every network round an encoder."""

from typing import Any

import numpy as np

from jaxslu.encoders.blueprint import Blueprint
from jaxslu.models.params import Params


class NetworkTask:
    """A subclass sets these four, and adds `dev_scores`, `test` and `export`."""

    seed: int
    blueprint: Blueprint
    sampler: Any  # A `Sampler`.
    objective: Any  # An `Objective` with its module in `network`.

    @property
    def dtype(self) -> str:
        return self.blueprint.module.dtype

    @property
    def work(self) -> int:
        return self.blueprint.work

    @property
    def frozen_table(self) -> np.ndarray | None:
        return self.blueprint.frozen_table

    def param_shapes(self) -> Params:
        return self.blueprint.param_shapes(self.objective.network)

    def initial_params(self) -> Params:
        return self.blueprint.initial_params(self.objective.network, self.seed)
