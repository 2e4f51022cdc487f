"""The punctuation task, as the trainer sees it."""

import jax
import numpy as np

from jaxslu.config import Config
from jaxslu.encoders import Runner, draw_up
from jaxslu.encoders.task import NetworkTask, starting_point
from jaxslu.errors import UserError
from jaxslu.models.params import Params
from jaxslu.punctuation import trigram
from jaxslu.punctuation.corpus import Corpus, prepare
from jaxslu.punctuation.evaluation import PunctuationEvaluation, evaluate_model
from jaxslu.punctuation.loss import MarkLoss
from jaxslu.punctuation.model import Model
from jaxslu.punctuation.network import Network
from jaxslu.punctuation.sampler import Sampler
from jaxslu.punctuation.windows import Neural
from jaxslu.runtime.mesh import data_mesh
from jaxslu.store import SavedModel
from jaxslu.text import Normaliser

PIECES_TO_SPARE = 0.1  # So that most windows of prediction fit the width of those of training.


class TrigramTask:
    """Counted, so it has no steps."""

    sampler = None

    def __init__(self, config: Config) -> None:
        self.normaliser, self.corpus = Normaliser(config.data.language), prepare(config, False)
        self.trigram = trigram.count(self.corpus.words, self.corpus.numbers, self.corpus.labels)

    def test(self, params: Params) -> PunctuationEvaluation:
        return _test(Model(self.trigram, self.normaliser), self.corpus)

    def export(self, params: Params) -> SavedModel:
        return _saved("trigram", self.normaliser, *self.trigram.saved())


class NeuralTask(NetworkTask):
    def __init__(self, config: Config) -> None:
        self.seed, self.normaliser = config.seed, Normaliser(config.data.language)
        share = 0 if config.loss.recipe == "baseline" else config.punctuation.heard_share
        self.corpus = corpus = prepare(config, with_errors=share > 0)
        shown = np.where(np.arange(len(corpus.numbers)) < corpus.said, 1 - share, share)
        self.blueprint = draw_up(
            config, starting_point(config)[0], corpus.words, np.bincount(corpus.numbers, shown)
        )
        speller, most = self.blueprint.speller, self.blueprint.spec.most_positions
        least = max(speller.longest + speller.extra, 2)
        if not least <= config.punctuation.window <= most:
            raise UserError(f"punctuation.window must be from {least} to {most} with this encoder")

        self.sampler = Sampler(corpus, speller, config)
        spare = PIECES_TO_SPARE if speller.longest > 1 else 0
        self.stride = max(int(self.sampler.window_words * (1 - spare) / 2), 1)
        self.objective = MarkLoss(Network(self.blueprint.module))

    def dev_scores(self, params: Params) -> dict[str, float]:
        scores = evaluate_model(self._model(params), self.corpus.dev, "dev").scores
        return {f"{view}_f1": own["f1"] for view, own in scores.items()}

    def test(self, params: Params) -> PunctuationEvaluation:
        return _test(self._model(params), self.corpus)

    def export(self, params: Params) -> SavedModel:
        spec = {"encoder": self.blueprint.spec.to_json(), "stride": self.stride}
        return _saved(
            "neural", self.normaliser, spec, jax.device_get(self.blueprint.weights(params))
        )

    def _model(self, params: Params) -> Model:
        runner = Runner(self.blueprint.spec, self.blueprint.weights(params), data_mesh())
        return Model(Neural(runner, self.stride), self.normaliser)


def create(config: Config) -> TrigramTask | NeuralTask:
    return TrigramTask(config) if config.punctuation.method == "trigram" else NeuralTask(config)


def _test(model: Model, corpus: Corpus) -> PunctuationEvaluation:
    """Scores on the test texts or, where there are none, on the dev texts."""
    return evaluate_model(model, corpus.test or corpus.dev, "test" if corpus.test else "dev")


def _saved(method: str, normaliser: Normaliser, spec: dict, weights: Params) -> SavedModel:
    return SavedModel(
        "punctuation", {"method": method, "normaliser": normaliser.to_json()} | spec, weights
    )
