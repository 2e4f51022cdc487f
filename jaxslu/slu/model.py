"""A trained model, ready to predict. This path imports no training library."""

import dataclasses
from collections.abc import Iterable, Iterator
from typing import Any

from jax.sharding import Mesh

from jaxslu.batches.words import require_short
from jaxslu.encoders import Runner
from jaxslu.slu.network import Decoded
from jaxslu.slu.spec import Spec
from jaxslu.store import SavedModel
from jaxslu.task import Params
from jaxslu.text import Word


@dataclasses.dataclass(frozen=True, slots=True)
class PredictedSlot:
    start: int
    end: int
    type: str
    value: str  # Always `text[start:end]`.
    confidence: float  # The posterior probability of this type on exactly these words.
    resolved: str | None = None  # The canonical value, where the training data gave one.


@dataclasses.dataclass(frozen=True, slots=True)
class Prediction:
    text: str
    intent: str | None = None  # None for a text without words, or a model without intents.
    confidence: float | None = None
    slots: tuple[PredictedSlot, ...] = ()

    def to_json(self) -> dict[str, Any]:
        slots = [
            {key: value for key in slot.__slots__ if (value := getattr(slot, key)) is not None}
            for slot in self.slots
        ]
        return {key: getattr(self, key) for key in self.__slots__} | {"slots": slots}


class Model:
    """Get one from `jaxslu.load`."""

    def __init__(
        self, spec: Spec, weights: Params, mesh: Mesh | None = None, posteriors: bool = True
    ) -> None:
        self.spec, self.intents, self.slot_types = spec, spec.intents, spec.slot_types
        self._runner, self._posteriors = Runner(spec.encoder, weights, mesh), posteriors
        self._network = spec.network(self._runner.encoder)
        self._canonical = {
            (kind, *spec.normaliser.forms(value)): canonical
            for kind, synonyms in spec.synonyms.items()
            for value, canonical in [*((c, c) for c in synonyms.values()), *synonyms.items()]
        }

    def predict(self, texts: Iterable[str]) -> list[Prediction]:
        """One prediction for each text, in order, whatever else is in the call."""
        if isinstance(texts, str):
            raise TypeError("predict takes a list of texts: write predict([text])")
        texts = list(texts)
        words = [self.spec.normaliser.words(text) for text in texts]
        for at, own in enumerate(words):
            require_short(own, f"texts[{at}]")
        found = {at: self._read(texts[at], words[at], row) for at, row in self._run(words)}
        return [found.get(at) or Prediction(text) for at, text in enumerate(texts)]

    def _run(self, words: list[list[Word]]) -> Iterator[tuple[int, Decoded]]:
        sentences = [[word.form for word in own] for own in words]
        results = self._runner.run(self._network, "decode", sentences, self._posteriors)
        for positions, decoded in results:
            columns = [None if array is None else array.tolist() for array in decoded]
            for row, at in enumerate(positions):
                yield at, Decoded(*(column and column[row] for column in columns))

    def _read(self, text: str, words: list[Word], row: Decoded) -> Prediction:
        slots: list[PredictedSlot] = []
        for first, tag in enumerate((row.tags or ())[: len(words)]):
            if tag % 2 == 0:
                continue
            # The words of one numeral share their characters; an earlier slot keeps those.
            taken = slots[-1].end if slots else 0
            if own := [word for word in words[first : row.ends[first]] if word.start >= taken]:
                start, end, kind = own[0].start, own[-1].end, self.slot_types[tag // 2]
                resolved = self._canonical.get((kind, *(word.form for word in own)))
                confidence = row.slot_probability[first]
                slots.append(PredictedSlot(start, end, kind, text[start:end], confidence, resolved))
        intent = None if row.intent is None else self.intents[row.intent]
        return Prediction(text, intent, row.intent_probability, tuple(slots))


def restore(saved: SavedModel) -> Model:
    return Model(Spec.from_json(saved.spec), saved.weights)
