"""A trained punctuation model. This path imports no training library."""

import dataclasses
import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

from jax.sharding import Mesh

from jaxslu.data.passages import Part
from jaxslu.encoders import Runner, from_json
from jaxslu.punctuation import streaming
from jaxslu.punctuation.labels import Labeller
from jaxslu.punctuation.streaming import Labelled
from jaxslu.punctuation.trigram import Trigram, Viterbi
from jaxslu.punctuation.windows import Windows
from jaxslu.store import SavedModel
from jaxslu.tasks.calibration import Curve
from jaxslu.text import Normaliser, rewrite


class PredictedMark(NamedTuple):
    offset: int  # Where the word before it ends in the text that was given.
    mark: str  # A comma, period or question mark, whatever the script writes for it.
    confidence: float | None  # The calibrated probability that it is right. A trigram has none.


@dataclasses.dataclass(frozen=True, slots=True)
class Prediction:
    text: str
    punctuated: str  # Every word of `text`, as it was written, with the model's marks.
    marks: tuple[PredictedMark, ...] = dataclasses.field(default=(), compare=False)

    def to_json(self) -> dict[str, Any]:
        return {"text": self.text, "punctuated": self.punctuated}


class Model:
    """Get one from `jaxslu.load`."""

    def __init__(self, labeller: Callable[[], Labeller], normaliser: Normaliser) -> None:
        self._labeller, self.normaliser = labeller, normaliser

    def predict(self, texts: Iterable[str]) -> list[Prediction]:
        """One prediction for each text, of any length. Marks that a text has are replaced."""
        if isinstance(texts, str):
            raise TypeError("predict takes a list of texts: write predict([text])")
        return [
            Prediction(
                "".join(piece.marked.text for piece in pieces),
                "".join(rewrite(piece.marked, piece.marks) for piece in pieces),
                tuple(_marks(pieces)),
            )
            for pieces in self.label(texts)
        ]

    def label(self, texts: Iterable[str]) -> Iterator[list[Labelled]]:
        """For each text, its pieces with their words and marks."""
        pieces: list[Labelled] = []
        for done in self.stream([map(Part, texts)]):
            for piece in done:
                pieces.append(piece)
                if piece.is_end:
                    yield pieces
                    pieces = []

    def stream(self, batches: Iterable[Iterable[Part]]) -> Iterator[list[Labelled]]:
        return streaming.label(batches, self._labeller(), self.normaliser)


def restore(saved: SavedModel, mesh: Mesh | None) -> Model:
    spec, normaliser = saved.spec, Normaliser.from_json(saved.spec["normaliser"])
    if spec["method"] == "trigram":
        return Model(partial(Viterbi, Trigram.restore(spec, saved.weights)), normaliser)
    curve = Curve.of("mark", spec.get("calibration", {}))
    runner = Runner(from_json(spec["encoder"]), saved.weights, mesh)
    return Model(partial(Windows, runner, spec["stride"], curve), normaliser)


def _marks(pieces: Iterable[Labelled]) -> Iterator[PredictedMark]:
    start = 0
    for marked, marks, confidences, _, _ in pieces:
        for word, mark, sure in zip(marked.words, marks, confidences, strict=True):
            if mark:
                yield PredictedMark(start + word.end, mark, None if math.isnan(sure) else sure)
        start += len(marked.text)
