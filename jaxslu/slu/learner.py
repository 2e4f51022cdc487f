"""What intent and slot model a config and its data call for."""

import copy
import dataclasses
import itertools
import logging
from collections.abc import Iterable, Sequence

import numpy as np

from jaxslu.asr.policy import Hearing
from jaxslu.batches.words import require_short
from jaxslu.config import Config, DataConfig
from jaxslu.data import Example
from jaxslu.data.holdout import fold_numbers
from jaxslu.data.splits import Parts
from jaxslu.errors import UserError
from jaxslu.models.params import Params
from jaxslu.slu import fitting
from jaxslu.slu.encoding import Encoded, encode
from jaxslu.slu.lessons import lessons_of
from jaxslu.slu.linear import LINEAR, Linear
from jaxslu.slu.loss import RobustLoss
from jaxslu.slu.model import Model
from jaxslu.slu.sampler import Sampler
from jaxslu.slu.spec import Spec
from jaxslu.store import SavedModel
from jaxslu.tasks import Task
from jaxslu.tasks.evaluation import Evaluation
from jaxslu.tasks.learner import NetworkLearner, Trial
from jaxslu.tasks.records import Json
from jaxslu.text import Edges, Normaliser

log = logging.getLogger(__name__)

# Up to so many rows are cross-validated, without and with test rows to give the scores.
FEW_ROWS = 3000, 1000
FOLDS = 3  # With the final model, that is three times the steps.
PROTOTYPE_ROWS = 3000


class SluLearner(NetworkLearner[Example, Model, Encoded]):
    calibrated = ("slot",)  # Intents must sum to 1, so they get a temperature.

    _fold_numbers: np.ndarray | None = None

    def __init__(self, task: Task[Example, Model], config: Config) -> None:
        super().__init__(task, config)
        self._set_up(np.ones(len(self.corpus.arrays.intents), bool))
        if not any(
            (self.spec.intents and row.intent is not None)
            or (self.spec.slot_types and row.slots is not None)
            for row in self.dev
        ):
            raise UserError("the dev rows have no labels to choose a model by; set data.dev")
        if (numbers := self.corpus.folds) is not None:
            self.folds = [self._without(numbers == own) for own in np.unique(numbers[numbers >= 0])]

    def arranged(self, parts: Parts[Example]) -> Parts[Example]:
        rows, count = parts.train + parts.dev, self._fold_count(parts)
        if count < 2:
            return parts
        numbers = fold_numbers(rows, count, self.normaliser)
        if len({*numbers} - {-1}) < 2:
            return parts
        self._fold_numbers = numbers
        return parts._replace(train=rows, dev=rows)

    def fitted(self, normaliser: Normaliser, train: list[Example]) -> Normaliser:
        return normaliser.fitted(train) if normaliser.version > 1 else normaliser

    def cache_key(self) -> list[object]:
        encoder, config = self.origin.encoder, self.config
        return [self._rule, encoder.cased, config.train.folds, config.model.intents]

    def encode(self, parts: Parts[Example], hearing: Hearing) -> Encoded:
        for row in (*parts.dev, *parts.test):
            for text in (row.text, *row.asr):
                require_short(self.normaliser.forms(text), row.source)
        cased = self.origin.encoder.cased
        corpus = encode(parts.train, self.normaliser, hearing.variants, self._rule, cased)
        log.info(f"{len(corpus.intents)} intents, {len(corpus.slot_types)} slot types.")
        if empty := np.count_nonzero(np.diff(corpus.arrays.offsets)[: len(parts.train)] == 0):
            log.warning(f"{empty:,} training rows have no words, so their texts teach nothing.")
        if corpus.awkward:
            log.warning(
                f"{len(corpus.awkward):,} training rows have a slot with no word of its own "
                f"(first: {corpus.awkward[0]}), so they teach their intent but not their slots."
            )
        return corpus._replace(synonyms=parts.synonyms or {}, folds=self._fold_numbers)

    def rehearse(self, params: Params) -> None:
        self._evaluate(self._saved(params), self.dev[:1], "dev")

    def spec_json(self) -> Json:
        return vars(self.spec)

    def initial_params(self) -> Params:
        params = super().initial_params()
        if "likeness" in (network := params["network"]) and not self.before:
            lessons = lessons_of(self.corpus, self.kept, self.spec, most=PROTOTYPE_ROWS)
            found = fitting.prototypes(self.spec, self.weights(params), lessons)
            network["likeness"] = {"prototypes": found}
        return params

    def dev_scores(self, params: Params) -> dict[str, float]:
        """A fold's rows give the final scores, so they may not choose its epoch."""
        return super().dev_scores(params) if self.corpus.folds is None else {}

    def completed(self, saved: SavedModel, more: Sequence[Example] = ()) -> SavedModel:
        if not self.spec.blended:
            return saved
        lessons = lessons_of(self.corpus, self.kept, self.spec, more, self._hears_intents)
        summaries = fitting.summaries(self.spec, saved.weights, lessons)
        old = self.before.weights.get(LINEAR) if self.before else None
        linear = Linear.fit(lessons, summaries, len(self.spec.intents), old and Linear(**old))
        return saved._replace(weights=saved.weights | {LINEAR: linear._asdict()})

    def calibration(self, trials: Sequence[Trial[Example]]) -> dict[str, float]:
        return fitting.calibration(trials, self.config.model.false_rejections)

    def evaluate(self, saved: SavedModel) -> Evaluation:
        if not self.test and self.held_out and (self.folds or self.spec.blended):
            raise UserError("the saved model has learned the held-out rows too; set data.test")
        return super().evaluate(saved)

    def _set_up(self, kept: np.ndarray) -> None:
        """Words and shapes follow all the rows, so that folds share their compiled steps."""
        corpus, self.kept = self.corpus, kept
        self.draw_up(corpus.words, corpus.uses(kept, self.hears), 2 * len(kept))
        self.spec = spec = self._spec()
        self.sampler = sampler = Sampler(corpus, kept, spec, self.blueprint, self.config)
        self.objective = RobustLoss(spec.network(self.blueprint.module), sampler.paired)

    def _without(self, is_held: np.ndarray) -> "SluLearner":
        fold = copy.copy(self)
        fold.dev = list(itertools.compress(self.dev, is_held))
        fold._set_up(~is_held)
        return fold

    def _fold_count(self, parts: Parts[Example]) -> int:
        if (count := self.config.train.folds) is not None:
            if count > 1 and not parts.held_out:
                raise UserError("train.folds takes the place of dev rows; unset one of the two")
            return count
        is_few = len(parts.train) + len(parts.dev) <= FEW_ROWS[bool(parts.test)]
        is_free = self._is_blend and self.config.data.dev_share == DataConfig.dev_share
        return FOLDS if parts.held_out and is_few and is_free else 1

    @property
    def _is_blend(self) -> bool:
        return self.config.model.intents == "blend"

    @property
    def _hears_intents(self) -> bool:
        return bool(self.config.loss.weights.intent_asr or self.config.loss.weights.kl)

    @property
    def _rule(self) -> str:
        return "tem" if self.config.loss.pseudo_labels == "tem" else "eem"

    def _spec(self) -> Spec:
        """A saved model's labels keep their numbers, and the data's new ones follow."""
        corpus, nothing = self.corpus, Spec(self.normaliser, self.blueprint.spec, [], [], {}, {})
        old = Spec.from_json(self.before.spec) if self.before else nothing
        intents, slot_types = _heads(self.config.model.heads, corpus)
        said: Iterable[str] = itertools.compress(corpus.words, corpus.uses(self.kept, False))
        said = map(str.lower, said) if corpus.cased else said
        return dataclasses.replace(
            nothing,
            intents=list(dict.fromkeys(old.intents + intents)) if intents else [],
            slot_types=list(dict.fromkeys(old.slot_types + slot_types)) if slot_types else [],
            synonyms={
                name: old.synonyms.get(name, {}) | corpus.synonyms.get(name, {})
                for name in old.synonyms | corpus.synonyms
            },
            intent_slots={
                name: sorted({*old.intent_slots.get(name, ()), *corpus.intent_slots.get(name, ())})
                for name in old.intent_slots | corpus.intent_slots
            },
            edges=Edges.from_json(old.edges or {}, corpus.edges).to_json(),
            familiar_words=sorted({*said, *old.familiar_words}) if intents else [],
            cased=corpus.cased,
            blended=bool(intents) and (old.blended if old.intents else self._is_blend),
        )


def _heads(heads: str, corpus: Encoded) -> tuple[list[str], list[str]]:
    labels = {"intent": corpus.intents, "slots": corpus.slot_types}
    wanted = {"auto": [name for name in labels if labels[name]], "joint": list(labels)}
    chosen = wanted.get(heads, [heads])
    if not chosen:
        raise UserError("the training rows have neither intents nor slots; see docs/data.md")
    for name in chosen:
        if not labels[name]:
            raise UserError(f"model.heads={heads}, but no training row has {name} labels")
    intents, slot_types = (labels[name] if name in chosen else [] for name in labels)
    return intents, slot_types
