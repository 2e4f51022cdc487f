"""Fits a model's calibration on dev rows, transcripts and best hypotheses together."""

import math
from collections.abc import Callable

import numpy as np
import scipy.optimize
from jaxtyping import Bool, Float

from jaxslu.models.params import Params
from jaxslu.slu.calibration import Calibration, softmax
from jaxslu.slu.decoding import Decoder
from jaxslu.slu.evaluation import evaluate_model
from jaxslu.slu.model import Model
from jaxslu.slu.references import References
from jaxslu.slu.reliability import Outcomes
from jaxslu.slu.scores import slot_outcomes
from jaxslu.slu.spec import Spec

PRIOR = 2.0  # The pull towards no change, so that a few dev rows, all right, do no harm.


def calibrate(spec: Spec, weights: Params, dev: References) -> Calibration:
    """`spec` is not yet calibrated. A head without dev labels stays as it is."""
    fields: dict[str, float] = {}
    rows = [r for r in (*dev.transcript, *dev.asr) if r.words and r.example.intent is not None]
    if spec.intents and rows:
        scored = Decoder(spec, weights).score([[word.form for word in r.words] for r in rows])
        best = (spec.intents[number] for number in scored.logits.argmax(axis=1))
        hits = np.array([name == r.example.intent for name, r in zip(best, rows, strict=True)])
        fields |= fit_intents(scored.logits, scored.lengths, scored.novel, hits)
    if spec.slot_types:
        views = evaluate_model(Model(spec, weights), dev, nbest=False).marks.values()
        if outcomes := slot_outcomes([mark for marks in views for mark in marks]):
            fields |= fit_slots(outcomes)
    return Calibration(**fields)


def fit_intents(
    logits: Float[np.ndarray, "texts intents"],
    lengths: np.ndarray,
    novel: Bool[np.ndarray, " texts"],
    hits: Bool[np.ndarray, " texts"],
) -> dict[str, float]:
    def fields(x: np.ndarray) -> dict[str, float]:
        return {"temperature": math.exp(x[0]), "length_power": x[1], "novel_factor": math.exp(x[2])}

    def confidences(calibration: Calibration) -> np.ndarray:
        return softmax(calibration.intent_logits(logits, lengths, novel)).max(axis=1)

    return _fit(fields, 3, confidences, hits)


def fit_slots(outcomes: Outcomes) -> dict[str, float]:
    def fields(x: np.ndarray) -> dict[str, float]:
        return {"slot_slope": math.exp(x[0]), "slot_shift": x[1]}

    return _fit(fields, 2, lambda own: own.slot_confidence(outcomes.confidences), outcomes.hits)


def _fit(
    fields: Callable[[np.ndarray], dict[str, float]],
    size: int,
    confidences: Callable[[Calibration], np.ndarray],
    hits: Bool[np.ndarray, " answers"],
) -> dict[str, float]:
    """The fields that make the hits and misses likeliest. Zeros must give the defaults."""

    def loss(x: np.ndarray) -> float:
        sure = confidences(Calibration(**fields(x)))
        # The floor keeps a mislabelled row from outweighing the rest.
        return (PRIOR * x @ x - np.log(np.where(hits, sure, 1 - sure) + 1e-4).sum()) / len(hits)

    best = scipy.optimize.minimize(loss, np.zeros(size), bounds=[(-3, 3)] * size).x
    return {name: round(float(value), 4) for name, value in fields(best).items()}
