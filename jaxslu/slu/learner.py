"""What intent and slot model a config and its data call for."""

import dataclasses
import itertools
import logging
from collections.abc import Iterable

import numpy as np

from jaxslu.asr.policy import Hearing
from jaxslu.batches.words import require_short
from jaxslu.config import Config
from jaxslu.data import Example
from jaxslu.data.splits import Parts
from jaxslu.errors import UserError
from jaxslu.models.params import Params
from jaxslu.runtime.mesh import data_mesh
from jaxslu.slu.calibration import Calibration
from jaxslu.slu.decoding import Decoder
from jaxslu.slu.encoding import Encoded, encode
from jaxslu.slu.loss import RobustLoss
from jaxslu.slu.model import Model
from jaxslu.slu.sampler import Sampler
from jaxslu.slu.spec import Spec
from jaxslu.tasks import Task
from jaxslu.tasks.learner import NetworkLearner
from jaxslu.tasks.records import Json
from jaxslu.text import Edges, Normaliser

log = logging.getLogger(__name__)


class SluLearner(NetworkLearner[Example, Model, Encoded]):
    calibrated = ("slot",)  # Intents must sum to 1, so they get a temperature.

    def __init__(self, task: Task[Example, Model], config: Config) -> None:
        super().__init__(task, config)
        uses = self.corpus.arrays.counts[: 2 if self.hears else 1].sum(axis=0)
        self.draw_up(self.corpus.words, uses)
        self.spec = spec = self._spec()
        self.sampler = sampler = Sampler(self.corpus, spec, self.blueprint, config)
        self.objective = RobustLoss(spec.network(self.blueprint.module), sampler.paired)
        if not any(
            (spec.intents and row.intent is not None) or (spec.slot_types and row.slots is not None)
            for row in self.dev
        ):
            raise UserError("the dev rows have no labels to choose a model by; set data.dev")

    def fitted(self, normaliser: Normaliser, train: list[Example]) -> Normaliser:
        return normaliser.fitted(train) if normaliser.version > 1 else normaliser

    def cache_key(self) -> list[object]:
        return [self._rule, self.origin.encoder.cased]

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
        return corpus._replace(synonyms=parts.synonyms or {})

    def rehearse(self, params: Params) -> None:
        self._evaluate(self._saved(params), self.dev[:1], "dev")

    def spec_json(self) -> Json:
        return vars(self.spec)

    def calibration(self, weights: Params) -> dict[str, float]:
        rows = [row for row in self.dev if row.intent is not None and self.spec.intents]
        said = ((self.spec.read(t), r.intent) for r in rows for t in (r.text, *r.asr[:1]))
        if not (pairs := [(words, intent) for words, intent in said if words]):
            return {}
        scored = Decoder(self.spec, weights, data_mesh()).score([words for words, _ in pairs])
        best = np.array(self.spec.intents)[scored.logits.argmax(axis=1)]
        hits = best == [intent for _, intent in pairs]
        return Calibration.fit(scored.logits, scored.lengths, scored.novel, hits)._asdict()

    @property
    def _rule(self) -> str:
        return "tem" if self.config.loss.pseudo_labels == "tem" else "eem"

    def _spec(self) -> Spec:
        """A saved model's labels keep their numbers, and the data's new ones follow."""
        corpus, nothing = self.corpus, Spec(self.normaliser, self.blueprint.spec, [], [], {}, {})
        old = Spec.from_json(self.before.spec) if self.before else nothing
        intents, slot_types = _heads(self.config.model.heads, corpus)
        said: Iterable[str] = itertools.compress(corpus.words, corpus.arrays.counts[0])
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
