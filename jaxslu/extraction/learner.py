"""What extraction model a config and its documents call for."""

import functools
import itertools

import numpy as np

from jaxslu.asr.policy import Hearing
from jaxslu.config import Config
from jaxslu.data.documents import Document
from jaxslu.data.splits import Parts
from jaxslu.data.vocabulary import Numbering
from jaxslu.errors import DataError, UserError
from jaxslu.extraction.corpus import Corpus, encode
from jaxslu.extraction.loss import ExtractionLoss
from jaxslu.extraction.model import Model
from jaxslu.extraction.passages import prior_logits, repeats_corefer
from jaxslu.extraction.sampler import Sampler
from jaxslu.extraction.spec import Spec
from jaxslu.models.params import Params
from jaxslu.tasks import Task
from jaxslu.tasks.learner import NetworkLearner
from jaxslu.tasks.records import Json

LEAST_WINDOW = 32


class ExtractionLearner(NetworkLearner[Document, Model, Corpus]):
    calibrated = ("mention", "relation")
    hears_marks = True
    sampler: Sampler

    def __init__(self, task: Task[Document, Model], config: Config) -> None:
        if config.extraction.window < LEAST_WINDOW:
            raise UserError(f"config key extraction.window must be at least {LEAST_WINDOW}")
        super().__init__(task, config)
        corpus = self.corpus if self.hears else self.corpus._replace(hypotheses=[])
        words, uses = _count_words(corpus)
        self.draw_up(list(words), uses)
        self.spec = self._spec()
        self.sampler = Sampler(corpus, words, self.spec, self.blueprint, config)
        network = self.spec.network(self.blueprint.module, config.extraction.dropout)
        self.objective = ExtractionLoss(network)

    @property
    def hears(self) -> bool:
        return self.config.loss.weights.slot_asr > 0

    def cache_key(self) -> list[object]:
        known = self._old.labels if self._old else []
        return [known, self.config.extraction.form, self.config.loss.pseudo_labels]

    def encode(self, parts: Parts[Document], hearing: Hearing) -> Corpus:
        for name, documents in ("training", parts.train), ("dev", parts.dev):
            if not any(document.entities for document in documents):
                raise DataError(
                    f'{documents[0].source}: no {name} document has "entities"; '
                    "see docs/extraction.md"
                )
        known = self._old.labels if self._old else []
        is_spoken = self.config.extraction.form == "spoken"
        return encode(parts.train, hearing, known, is_spoken, self.config.loss.pseudo_labels)

    def initial_params(self) -> Params:
        params = super().initial_params()
        scorer = params["network"]["scorer"]
        # Labels that a saved model has learned keep their values; the others are still zero.
        counted = prior_logits(self.sampler.transcripts, self.spec)
        scorer["prior"] = np.where(scorer["prior"] == 0, counted, scorer["prior"])
        return params

    def spec_json(self) -> Json:
        return vars(self.spec)

    @functools.cached_property
    def _old(self) -> Spec | None:
        return Spec.from_json(self.before.spec) if self.before else None

    def _spec(self) -> Spec:
        """A saved model gives its sizes, and its relations keep their numbers."""
        settings, old, views = self.config.extraction, self._old, self.corpus.transcripts
        found = sorted({relation.type for view in views for relation in view.relations})
        return Spec(
            normaliser=self.normaliser,
            spoken=settings.form == "spoken",
            encoder=self.blueprint.spec,
            labels=self.corpus.labels,
            relations=list(dict.fromkeys([*(old.relations if old else ()), *found])),
            window=min(settings.window, self.blueprint.spec.most_positions),
            units=(old or settings).units,
            pair_size=(old or settings).pair_size,
            threshold=settings.threshold,
            repeats_corefer=repeats_corefer(views),
        )


def _count_words(corpus: Corpus) -> tuple[Numbering, np.ndarray]:
    """The different tokens, and how often an epoch shows each."""
    words = Numbering()
    said, heard = (
        np.fromiter((words[form] for view in views for form in view.forms), np.int64)
        for views in (corpus.transcripts, itertools.chain(*corpus.hypotheses))
    )
    said, heard = (np.bincount(own, minlength=len(words)) for own in (said, heard))
    return words, said + heard / max(len(corpus.hypotheses), 1)
