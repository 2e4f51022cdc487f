"""The two punctuation models, from their text: a network, and a trigram that is counted."""

import dataclasses

import numpy as np

from jaxslu.asr.policy import Hearing
from jaxslu.config import AsrConfig, Config
from jaxslu.data import Example
from jaxslu.data.splits import Parts
from jaxslu.errors import UserError
from jaxslu.models.params import Params
from jaxslu.punctuation import trigram
from jaxslu.punctuation.corpus import Corpus, encode
from jaxslu.punctuation.loss import MarkLoss
from jaxslu.punctuation.model import Model
from jaxslu.punctuation.network import Network
from jaxslu.punctuation.sampler import Sampler
from jaxslu.tasks import Task
from jaxslu.tasks.learner import Learner, NetworkLearner
from jaxslu.tasks.records import Json
from jaxslu.text import Normaliser

PIECES_TO_SPARE = 0.1  # So that most windows of prediction fit the width of those of training.


class TextLearner(Learner[Example, Model, Corpus]):
    @property
    def asr(self) -> AsrConfig:
        """Text is plentiful and recordings are not, so a few must not stop the simulator."""
        asr = self.config.asr
        return dataclasses.replace(asr, source="mixed") if asr.source == "auto" else asr

    def fitted(self, normaliser: Normaliser, train: list[Example]) -> Normaliser:
        return normaliser.with_marks_of(row.text for row in train)

    def cache_key(self) -> list[object]:
        return [self.config.punctuation.dev_words]

    def encode(self, parts: Parts[Example], hearing: Hearing) -> Corpus:
        return encode(parts, hearing)


class TrigramLearner(TextLearner):
    hears = False

    def __init__(self, task: Task[Example, Model], config: Config) -> None:
        super().__init__(task, config)
        words, numbers, labels, said = self.corpus
        self.trigram = trigram.count(words, numbers[:said], labels[:said])

    def weights(self, params: Params) -> Params:
        return self.trigram.weights()

    def spec_json(self) -> Json:
        return {"method": "trigram", "words": self.trigram.words.items}


class NeuralLearner(TextLearner, NetworkLearner[Example, Model, Corpus]):
    calibrated = ("mark",)

    def __init__(self, task: Task[Example, Model], config: Config) -> None:
        super().__init__(task, config)
        corpus, share = self.corpus, config.punctuation.heard_share * self.hears
        shown = np.where(np.arange(len(corpus.numbers)) < corpus.said, 1 - share, share)
        self.draw_up(corpus.words, np.bincount(corpus.numbers, shown))
        speller, most = self.blueprint.speller, self.blueprint.spec.most_positions
        least = max(speller.longest + speller.extra, 2)
        if not least <= config.punctuation.window <= most:
            raise UserError(f"punctuation.window must be from {least} to {most} with this encoder")

        self.sampler = sampler = Sampler(corpus, speller, config, share)
        spare = PIECES_TO_SPARE if speller.longest > 1 else 0
        self.stride = max(int(sampler.window_words * (1 - spare) / 2), 1)
        self.objective = MarkLoss(Network(self.blueprint.module))

    @property
    def hears(self) -> bool:
        return self.config.loss.recipe != "baseline" and self.config.punctuation.heard_share > 0

    def spec_json(self) -> Json:
        return {"method": "neural", "stride": self.stride}
