"""One model's way from its config to a calibrated, saved and scored model, for any task."""

import abc
import logging
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import jax
import numpy as np
from flax import linen as nn

from jaxslu import encoders
from jaxslu.asr.policy import Hearing
from jaxslu.config import AsrConfig, Config
from jaxslu.data.example import Row
from jaxslu.data.reading import paused_gc
from jaxslu.data.splits import Parts
from jaxslu.errors import UserError
from jaxslu.models.params import Params
from jaxslu.runtime.mesh import data_mesh
from jaxslu.store import SavedModel
from jaxslu.tasks.cache import cached
from jaxslu.tasks.calibration import Curve
from jaxslu.tasks.continuing import normaliser_for, starting_point
from jaxslu.tasks.contract import Task
from jaxslu.tasks.evaluation import Evaluation, evaluate_model, pooled
from jaxslu.tasks.options import Options
from jaxslu.tasks.records import Json
from jaxslu.tasks.scorer import Model
from jaxslu.tasks.tally import Tally
from jaxslu.text import Normaliser
from jaxslu.training.contract import Objective, Sampler

log = logging.getLogger(__name__)


class Trial[R](NamedTuple):
    """A model, with rows that it has not learned."""

    saved: SavedModel
    rows: list[R]


class Learner[R: Row, M: Model, C](abc.ABC):
    """`C` is the task's corpus: its training rows as numbers. A model that is counted, and not
    trained, needs no more than this class."""

    # The kinds of label whose confidences get a `Curve`. `Task.restore` finds it in the spec.
    calibrated: tuple[str, ...] = ()
    hears_marks = False  # Whether a simulated dev or test hypothesis keeps periods and commas.
    # Under cross-validation, each leaves out its own dev rows.
    folds: Sequence["Learner[R, M, C]"] = ()

    def __init__(self, task: Task[R, M], config: Config, before: SavedModel | None = None) -> None:
        if config.train.init_from and not before:
            raise UserError("a counted model cannot continue from another; unset train.init_from")
        self.task, self.config, self.before = task, config, before
        self.normaliser = normaliser_for(config, before)
        self.corpus, self.normaliser, parts = self._prepared()
        self.dev, self.test, self.held_out = parts.dev, parts.test, parts.held_out
        self.scorer = task.scorer(self.normaliser, Options())

    @abc.abstractmethod
    def encode(self, parts: Parts[R], hearing: Hearing) -> C:
        """The seed must play no part, so that all the runs of a sweep share one corpus."""

    @abc.abstractmethod
    def weights(self, params: Params) -> Params:
        """The arrays of the model folder."""

    def spec_json(self) -> Json:
        """What else `Task.restore` needs, beside "normaliser", "encoder" and "calibration"."""
        return {}

    @property
    def hears(self) -> bool:
        """Whether this config learns from hypotheses."""
        return self.config.loss.uses_hypotheses

    @property
    def asr(self) -> AsrConfig:
        return self.config.asr

    def fitted(self, normaliser: Normaliser, train: list[R]) -> Normaliser:
        """The spoken form, with whatever it learns from the training rows."""
        return normaliser

    def arranged(self, parts: Parts[R]) -> Parts[R]:
        """For cross-validation, every training row is a dev row too."""
        return parts

    def completed(self, saved: SavedModel, more: Sequence[R] = ()) -> SavedModel:
        """With any part that is solved for after the last step, on the corpus and `more` rows."""
        return saved

    def calibration(self, trials: Sequence[Trial[R]]) -> dict[str, float]:
        """Any that a `Curve` cannot give."""
        return {}

    def cache_key(self) -> list[object] | None:
        """All that `encode` reads beside its arguments. None turns the cache off, as it must for
        a task outside this package: the cache notices changes to jaxslu's code only."""
        return None

    def trials(self, params: Params, of_folds: Sequence[Params] = ()) -> list[Trial[R]]:
        """Calibrated on all their rows' transcripts and best hypotheses together."""
        trials = [
            Trial(own.completed(own._saved(jax.device_get(weights))), own.dev)
            for own, weights in [*zip(self.folds, of_folds, strict=True)] or [(self, params)]
        ]
        calibration = self.calibration(trials)
        for trial in trials:
            trial.saved.spec["calibration"] = calibration
        if self.calibrated:
            views = self.on_dev(trials).views.values()
            outcomes = Tally([row for own in views for row in own.rows], self.normaliser).outcomes
            for kind in filter(outcomes.__contains__, self.calibrated):
                calibration |= Curve.fit(outcomes[kind]).to_json(kind)
        return trials

    def export(self, params: Params, trials: Sequence[Trial[R]] = ()) -> SavedModel:
        """With the trials' calibration. Rows that were only held out are learned after all."""
        tried = (trials or self.trials(params))[0].saved
        if not self.held_out:
            return tried
        saved = self.completed(self._saved(jax.device_get(params)), [] if self.folds else self.dev)
        return saved._replace(spec=saved.spec | {"calibration": tried.spec["calibration"]})

    def on_dev(self, trials: Sequence[Trial[R]]) -> Evaluation:
        return pooled([self._evaluate(saved, rows, "dev") for saved, rows in trials])

    def evaluate(self, saved: SavedModel) -> Evaluation:
        """On the test rows or, where there are none, on the dev rows."""
        return self._evaluate(saved, self.test or self.dev, "test" if self.test else "dev")

    def _saved(self, params: Params) -> SavedModel:
        shared = {"normaliser": self.normaliser.to_json(), "calibration": {}}
        return SavedModel(self.task.name, self.spec_json() | shared, self.weights(params))

    def _evaluate(self, saved: SavedModel, rows: list[R], name: str) -> Evaluation:
        """Whole n-best lists would triple the work, and no verdict rests on them."""
        model = self.task.restore(saved, data_mesh())
        return evaluate_model(self.scorer, model, rows, name, lists=False)

    def _prepared(self) -> tuple[C, Normaliser, Parts[R]]:
        config, reader = self.config, self.task.reader(self.config)
        is_heard = self.hears or config.compare_baseline  # Rivals are scored on the same rows.

        @paused_gc()
        def prepare() -> tuple[C, Normaliser, Parts[R]]:
            parts = self.arranged(reader.splits(self.normaliser))
            self.normaliser = self.fitted(self.normaliser, parts.train)
            hearing = Hearing(parts, self.normaliser, self.asr, is_heard)
            corpus = self.encode(hearing.parts, hearing)
            dev, test = (hearing.scored(rows, self.hears_marks) for rows in hearing.parts[1:3])
            held = " (held out in turn)" if parts.dev is parts.train else " (held out)"
            held *= parts.held_out
            log.info(f"{hearing.describe()}, {len(dev):,} dev{held}, {len(test):,} test.")
            return corpus, self.normaliser, parts._replace(train=[], dev=dev, test=test)

        if (key := self.cache_key()) is None:
            return prepare()
        settings = [vars(config.data), vars(config.asr), self.normaliser.to_json(), is_heard]
        return cached([self.task.name, reader.fingerprint(), settings, key], prepare)


class NetworkObjective(Objective, Protocol):
    @property
    def network(self) -> nn.Module:
        """It has the blueprint's module in a field named `encoder`."""


class NetworkLearner[R: Row, M: Model, C](Learner[R, M, C]):
    """A network round an encoder, as a `Trainee`. A subclass's constructor calls `draw_up`, and
    sets these two."""

    objective: NetworkObjective
    sampler: Sampler

    def __init__(self, task: Task[R, M], config: Config) -> None:
        before = starting_point(config)
        self.origin = encoders.choose(config, before and (before.spec["encoder"], before.weights))
        super().__init__(task, config, before)

    def draw_up(self, words: list[str], uses: np.ndarray, rows: int = 0) -> None:
        """`words` are the corpus's different words, and `uses` how often an epoch shows each."""
        own = self.blueprint = encoders.draw_up(self.config, self.origin, words, uses, rows)
        self.dtype, self.work, self.frozen_table = own.module.dtype, own.spec.work, own.frozen_table
        self.epochs, self.rates = own.epochs, (own.head_rate, own.rate)

    def rehearse(self, params: Params) -> None:
        """For a task that can tell which shapes its dev rows will need."""

    def dev_scores(self, params: Params) -> dict[str, float]:
        """On transcripts and on hypotheses, for a baseline as for its rival."""
        return self._evaluate(self._saved(params), self.dev, "dev").chosen_by()

    def weights(self, params: Params) -> Params:
        return self.blueprint.weights(params)

    def param_shapes(self) -> Params:
        return self.blueprint.param_shapes(self.objective.network)

    def initial_params(self) -> Params:
        return self.blueprint.initial_params(self.objective.network, self.config.seed)

    def _saved(self, params: Params) -> SavedModel:
        saved = super()._saved(params)
        return saved._replace(spec=saved.spec | {"encoder": self.blueprint.spec.to_json()})
