"""The half of a `Trainee` that is the same for every network round an encoder."""

import logging
from typing import Any

import numpy as np

from jaxslu.config import Config
from jaxslu.encoders.blueprint import Blueprint
from jaxslu.encoders.contract import Origin
from jaxslu.encoders.kinds import choose
from jaxslu.errors import UserError
from jaxslu.models.params import Params
from jaxslu.store import load_folder

log = logging.getLogger(__name__)


def starting_point(config: Config) -> tuple[Origin, dict[str, Any] | None]:
    """The encoder to train, and the whole saved spec of `train.init_from`."""
    if not (folder := config.train.init_from):
        return choose(config), None
    saved = load_folder(folder)
    if saved.task != config.task or "encoder" not in saved.spec:
        raise UserError(f"train.init_from={folder} is not a network of the task {config.task}")
    log.info("Continuing from %s, with its sizes.", folder)
    return choose(config, (saved.spec["encoder"], saved.weights)), saved.spec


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
    def encoder_rate(self) -> float:
        return self.blueprint.rate

    @property
    def frozen_table(self) -> np.ndarray | None:
        return self.blueprint.frozen_table

    def param_shapes(self) -> Params:
        return self.blueprint.param_shapes(self.objective.network)

    def initial_params(self) -> Params:
        return self.blueprint.initial_params(self.objective.network, self.seed)
