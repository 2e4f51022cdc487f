"""What is fitted to a network's outputs, and not learned by its steps."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from jaxtyping import Float

from jaxslu.data import Example
from jaxslu.data.labels import is_out_of_scope
from jaxslu.models.params import Params
from jaxslu.runtime.mesh import data_mesh
from jaxslu.slu.blending import blend, threshold, with_scope
from jaxslu.slu.calibration import Calibration, softmax
from jaxslu.slu.decoding import Decoder, Scored
from jaxslu.slu.linear import Lessons, Summaries
from jaxslu.slu.spec import Spec
from jaxslu.tasks.learner import Trial


def summaries(spec: Spec, weights: Params, lessons: Lessons) -> Summaries:
    """A network from scratch has only learned these sentences by heart, so it gives none."""
    if not spec.encoder.pretrained:
        return np.zeros((len(lessons.sentences), 0), np.float32)
    return Decoder(spec, weights, data_mesh()).score(lessons.sentences).summaries


def prototypes(spec: Spec, weights: Params, lessons: Lessons) -> Float[np.ndarray, "intents size"]:
    """Each intent's mean summary, with values of about 1, which Adam's steps turn slowly."""
    found = summaries(spec, weights, lessons)
    sums = np.zeros((len(spec.intents), found.shape[1]), np.float32)
    np.add.at(sums, lessons.intents, found)
    return sums / np.sqrt((sums**2).mean(axis=1, keepdims=True) + 1e-9)


def calibration(trials: Sequence[Trial[Example]], false_rejections: float) -> dict[str, float]:
    """The fields of a `Calibration` that concern intents."""
    parts, labels = [], []
    for saved, rows in trials:
        spec = Spec.from_json(saved.spec)
        number = {name: at for at, name in enumerate(spec.intents)}
        asked = [
            (words, number.get(row.intent, -1), not (at and row.simulated))
            for row in (rows if number else ())
            for at, text in enumerate((row.text, *row.asr[:1]))
            if row.intent is not None and (words := spec.read(text))
        ]
        if asked:
            parts.append(Decoder(spec, saved.weights, data_mesh()).score([w for w, *_ in asked]))
            labels += [own[1:] for own in asked]
    if not parts:
        return {}
    scored, (intents, is_real) = _joined(parts), np.array(labels).T
    in_scope = np.flatnonzero([not is_out_of_scope(name) for name in spec.intents])
    is_known, is_usual = intents >= 0, np.isin(intents, in_scope) & (is_real > 0)
    if scored.linear is None:
        hits = scored.logits.argmax(axis=1) == intents
        fitted = Calibration.fit(scored.logits, scored.lengths, scored.novel, hits)
    else:
        fitted = blend(scored.linear[is_known], scored.logits[is_known], intents[is_known])
        if is_usual.any():
            likeness = scored.logits if spec.encoder.pretrained else scored.linear
            fitted = with_scope(fitted, likeness[is_usual], spec.encoder.pretrained)
    confidences = softmax(scored.calibrated(fitted))[:, in_scope].max(axis=1, initial=0)
    fitted = fitted._replace(threshold=threshold(confidences[is_usual], false_rejections))
    return fitted._asdict()


def _joined(parts: Sequence[Scored]) -> Scored:
    names = [name for name, own in parts[0]._asdict().items() if isinstance(own, np.ndarray)]
    whole: dict[str, Any] = {k: np.concatenate([getattr(own, k) for own in parts]) for k in names}
    return parts[0]._replace(**whole)
