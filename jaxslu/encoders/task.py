"""The half of a `jaxslu.task.Task` that is the same for every network round an encoder."""

from collections.abc import Callable
from typing import Any

from jaxslu.batches.words import Batch
from jaxslu.encoders.blueprint import Blueprint
from jaxslu.task import Params


class NetworkTask:
    """A subclass sets these four, and adds `dev_scores`, `test` and `export`."""

    seed: int
    blueprint: Blueprint
    sampler: Any  # Has `steps_per_epoch` and `epoch`.
    objective: Any  # An `Objective` with its module in `network`.

    @property
    def steps_per_epoch(self) -> int:
        return self.sampler.steps_per_epoch

    def epoch(self, number: int) -> Callable[[int], Batch]:
        return self.sampler.epoch(number)

    def param_shapes(self) -> Params:
        return self.blueprint.param_shapes(self.objective.network)

    def initial_params(self) -> Params:
        return self.blueprint.initial_params(self.objective.network, self.seed)
