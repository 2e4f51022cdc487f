"""The intent and slot task, as the trainer sees it."""

import functools
import logging
from collections.abc import Callable

import jax
import numpy as np
from ml_collections import ConfigDict

from jaxslu.batches.words import Batch
from jaxslu.errors import UserError
from jaxslu.slu.blueprint import draw_up
from jaxslu.slu.evaluation import SluEvaluation, evaluate_model
from jaxslu.slu.loss import RobustLoss
from jaxslu.slu.model import Model
from jaxslu.slu.prepare import prepare
from jaxslu.slu.references import References
from jaxslu.slu.sampler import Sampler
from jaxslu.store import SavedModel
from jaxslu.task import TABLE, Params
from jaxslu.training.mesh import data_mesh

log = logging.getLogger(__name__)


class SluTask:
    def __init__(self, config: ConfigDict) -> None:
        self.seed, self.prepared = config.seed, prepare(config)
        self.blueprint = draw_up(config, self.prepared)
        self.spec = self.blueprint.spec
        self.sampler = Sampler(self.prepared.corpus, self.blueprint, config)
        self.steps_per_epoch = self.sampler.steps_per_epoch
        if not any(
            (self.spec.intents and row.intent is not None)
            or (self.spec.slot_types and row.slots is not None)
            for row in self.prepared.dev
        ):
            raise UserError("the dev rows have no labels to choose a model by; set data.dev")

        automatic = "float32" if jax.default_backend() == "cpu" else "bfloat16"
        network = self.spec.network(
            input_dropout=config.model.input_dropout,
            dropout=config.model.dropout,
            dtype=automatic if config.train.precision == "auto" else config.train.precision,
            sharded=jax.device_count() > 1,
        )
        self.objective = RobustLoss(network, self.sampler.paired)

    def param_shapes(self) -> Params:
        return self.blueprint.param_shapes()

    def initial_params(self) -> Params:
        return self.blueprint.initial_params(self.seed)

    def epoch(self, number: int) -> Callable[[int], Batch]:
        return self.sampler.epoch(number)

    def dev_scores(self, params: Params) -> dict[str, float]:
        """Each head on transcripts and on hypotheses, for the baseline as for its rival."""
        scores = evaluate_model(self._model(params), self._dev).scores
        return {
            f"{view}_{name}": scores[view][name]
            for view in ("transcript", "asr")
            for name in ("intent_accuracy", "slot_f1")
            if name in scores.get(view, {})
        }

    def test(self, params: Params) -> SluEvaluation:
        """Scores on the test rows or, where there are none, on the dev rows."""
        return evaluate_model(self._model(params), self._test or self._dev)

    def export(self, params: Params) -> SavedModel:
        return SavedModel("slu", self.spec.to_json(), jax.device_get(self._weights(params)))

    @functools.cached_property
    def _dev(self) -> References:
        return References(self.prepared.dev, self.spec.normaliser, "dev")

    @functools.cached_property
    def _test(self) -> References | None:
        rows = self.prepared.test
        return References(rows, self.spec.normaliser, "test") if rows else None

    def _model(self, params: Params) -> Model:
        return Model(self.spec, self._weights(params), data_mesh(), posteriors=False)

    def _weights(self, params: Params) -> Params:
        table = np.asarray(params.get(TABLE, self.blueprint.frozen_table))
        return params | {TABLE: table[: self.spec.words.size]}


create = SluTask
