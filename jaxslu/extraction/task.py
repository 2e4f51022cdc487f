"""The extraction task, as the trainer sees it."""

import itertools

import jax
import numpy as np

from jaxslu import encoders
from jaxslu.config import Config
from jaxslu.data.vocabulary import Numbering
from jaxslu.encoders.task import NetworkTask, starting_point
from jaxslu.errors import UserError
from jaxslu.extraction.evaluation import ExtractionEvaluation, evaluate_model
from jaxslu.extraction.loss import ExtractionLoss
from jaxslu.extraction.model import Model
from jaxslu.extraction.passages import prior_logits, repeats_corefer
from jaxslu.extraction.prepare import Prepared, prepare
from jaxslu.extraction.sampler import Sampler
from jaxslu.extraction.spec import Spec
from jaxslu.models.params import Params
from jaxslu.store import SavedModel, load_folder
from jaxslu.text import Normaliser

LEAST_WINDOW = 32
DEV_SCORES = ("evs", "rvs", "mention_f1", "relation_f1")


class ExtractionTask(NetworkTask):
    def __init__(self, config: Config) -> None:
        if config.extraction.window < LEAST_WINDOW:
            raise UserError(f"config key extraction.window must be at least {LEAST_WINDOW}")
        old = _starting_point(config)
        self.seed, self.prepared = config.seed, prepare(config, old.labels if old else [])
        words, uses = _count_words(self.prepared)
        self.blueprint = encoders.draw_up(config, starting_point(config)[0], list(words), uses)
        self.spec = _spec(config, self.prepared, self.blueprint.spec, old)
        self.sampler = Sampler(self.prepared, words, self.spec, self.blueprint, config)
        network = self.spec.network(self.blueprint.module, config.extraction.dropout)
        self.objective = ExtractionLoss(network)

    def initial_params(self) -> Params:
        params = super().initial_params()
        scorer = params["network"]["scorer"]
        # Labels that a saved model has learned keep their values; the others are still zero.
        counted = prior_logits(self.sampler.transcripts, self.spec)
        scorer["prior"] = np.where(scorer["prior"] == 0, counted, scorer["prior"])
        return params

    def dev_scores(self, params: Params) -> dict[str, float]:
        """On transcripts and, where the dev documents have them, on hypotheses."""
        scores = evaluate_model(self._model(params), self.prepared.dev, "dev").scores
        return {
            f"{view}_{name}": own[name]
            for view, own in (("transcript", scores), ("asr", scores.get("asr", {})))
            for name in DEV_SCORES
            if name in own
        }

    def test(self, params: Params) -> ExtractionEvaluation:
        """Scores on the test documents or, where there are none, on the dev documents."""
        test, dev = self.prepared.test, self.prepared.dev
        return evaluate_model(self._model(params), test or dev, "test" if test else "dev")

    def export(self, params: Params) -> SavedModel:
        weights = jax.device_get(self.blueprint.weights(params))
        return SavedModel("extraction", self.spec.to_json(), weights)

    def _model(self, params: Params) -> Model:
        return Model(self.spec, self.blueprint.weights(params))


def _starting_point(config: Config) -> Spec | None:
    """A model of another task is refused when the encoder is drawn up."""
    if not (folder := config.train.init_from) or (saved := load_folder(folder)).task != config.task:
        return None
    old = Spec.from_json(saved.spec)
    if old.normaliser != Normaliser(config.data.language):
        raise UserError(
            f"train.init_from={folder} reads another language; "
            f"set data.language={old.normaliser.language}"
        )
    return old


def _count_words(prepared: Prepared) -> tuple[Numbering, np.ndarray]:
    """The different tokens, and how often an epoch shows each."""
    words = Numbering()
    said, heard = (
        np.fromiter((words[form] for view in views for form in view.forms), np.int64)
        for views in (prepared.transcripts, itertools.chain(*prepared.hypotheses))
    )
    said, heard = (np.bincount(own, minlength=len(words)) for own in (said, heard))
    return words, said + heard / max(len(prepared.hypotheses), 1)


def _spec(config: Config, prepared: Prepared, encoder: encoders.Encoder, old: Spec | None) -> Spec:
    """A saved model gives its sizes, and its relations keep their numbers."""
    settings = config.extraction
    sizes = old or settings
    found = sorted({relation.type for view in prepared.transcripts for relation in view.relations})
    return Spec(
        normaliser=Normaliser(config.data.language),
        spoken=settings.form == "spoken",
        encoder=encoder,
        labels=prepared.labels,
        relations=list(dict.fromkeys([*(old.relations if old else ()), *found])),
        window=min(settings.window, encoder.most_positions),
        units=sizes.units,
        pair_size=sizes.pair_size,
        threshold=settings.threshold,
        repeats_corefer=repeats_corefer(prepared.transcripts),
    )


create = ExtractionTask
