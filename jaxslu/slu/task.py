"""The intent and slot task, as the trainer sees it."""

import dataclasses
import functools
import itertools

import jax

from jaxslu.config import Config
from jaxslu.encoders.task import NetworkTask, starting_point
from jaxslu.errors import UserError
from jaxslu.models.params import Params
from jaxslu.runtime.mesh import data_mesh
from jaxslu.slu.blueprint import draw_up
from jaxslu.slu.calibrating import calibrate
from jaxslu.slu.evaluation import SluEvaluation, evaluate_model
from jaxslu.slu.loss import RobustLoss
from jaxslu.slu.model import Model
from jaxslu.slu.prepare import prepare
from jaxslu.slu.references import References
from jaxslu.slu.sampler import Sampler
from jaxslu.slu.spec import Spec
from jaxslu.store import SavedModel


class SluTask(NetworkTask):
    def __init__(self, config: Config) -> None:
        self.seed, self.prepared = config.seed, prepare(config)
        origin, self._before = starting_point(config)
        self.spec, self.blueprint = draw_up(config, self.prepared, origin, self._before)
        self.sampler = Sampler(self.prepared.corpus, self.spec, self.blueprint, config)
        if not any(
            (self.spec.intents and row.intent is not None)
            or (self.spec.slot_types and row.slots is not None)
            for row in self.prepared.dev
        ):
            raise UserError("the dev rows have no labels to choose a model by; set data.dev")

        self.objective = RobustLoss(self.spec.network(self.blueprint.module), self.sampler.paired)
        self._calibrated: tuple[Params, Spec] | None = None

    def dev_scores(self, params: Params) -> dict[str, float]:
        """Each head on transcripts and on hypotheses, for the baseline as for its rival."""
        model = Model(self.spec, self.blueprint.weights(params), data_mesh(), posteriors=False)
        scores = evaluate_model(model, self._dev, nbest=False).scores
        return {
            f"{view}_{name}": scores[view][name]
            for view in ("transcript", "asr")
            for name in ("intent_accuracy", "slot_f1")
            if name in scores.get(view, {})
        }

    def test(self, params: Params) -> SluEvaluation:
        """Scores on the test rows or, where there are none, on the dev rows."""
        model = Model(self._calibrated_spec(params), self.blueprint.weights(params), data_mesh())
        # Whole n-best lists would triple the work, and no verdict rests on them.
        return evaluate_model(model, self._test or self._dev, nbest=False)

    def export(self, params: Params) -> SavedModel:
        weights = jax.device_get(self.blueprint.weights(params))
        return SavedModel("slu", self._calibrated_spec(params).to_json(), weights)

    @functools.cached_property
    def _dev(self) -> References:
        return References(self.prepared.dev, self.spec.normaliser, "dev")

    @functools.cached_property
    def _test(self) -> References | None:
        rows = self.prepared.test
        return References(rows, self.spec.normaliser, "test") if rows else None

    def _calibrated_spec(self, params: Params) -> Spec:
        """Fitted once for `export` and `test`. On one device, as only one process exports."""
        if self._calibrated is None or self._calibrated[0] is not params:
            spec = dataclasses.replace(self.spec, familiar_words=self._familiar_words())
            calibration = calibrate(spec, self.blueprint.weights(params), self._dev)
            self._calibrated = params, dataclasses.replace(spec, calibration=calibration)
        return self._calibrated[1]

    def _familiar_words(self) -> list[str]:
        corpus, before = self.prepared.corpus, self._before or {}
        said = itertools.compress(corpus.words, corpus.arrays.counts[0])
        return sorted({*said, *before.get("familiar_words", ())}) if self.spec.intents else []


create = SluTask
