"""What a model makes of an utterance."""

import dataclasses
from typing import Any


@dataclasses.dataclass(frozen=True, slots=True)
class PredictedSlot:
    start: int
    end: int
    type: str
    value: str  # Always `text[start:end]`.
    confidence: float  # The calibrated probability of this type on exactly these words.
    resolved: str | None = None  # The canonical value, where the training data gave one.

    def to_json(self) -> dict[str, Any]:
        return {key: value for key in self.__slots__ if (value := getattr(self, key)) is not None}


@dataclasses.dataclass(frozen=True, slots=True)
class Reading:
    """One way to understand the whole utterance."""

    intent: str | None
    slots: tuple[PredictedSlot, ...]
    probability: float  # The intent's, times that of exactly these slots and no others.

    def to_json(self) -> dict[str, Any]:
        slots = [slot.to_json() for slot in self.slots]
        return {"intent": self.intent, "slots": slots, "probability": self.probability}


@dataclasses.dataclass(frozen=True, slots=True)
class Prediction:
    text: str  # The input, untouched; of an n-best list, the hypothesis that the slots point into.
    intent: str | None = None  # None without words, without an intent head, or if rejected.
    confidence: float | None = None  # The calibrated probability of the likeliest intent in scope.
    slots: tuple[PredictedSlot, ...] = ()
    asr_index: int | None = None  # Where `text` stands in the n-best list, if one was given.
    readings: tuple[Reading, ...] | None = None  # With `top_k`.
    out_of_scope: bool = False  # Whether it seems to have none of the intents. JSON omits False.

    def to_json(self) -> dict[str, Any]:
        slots = [slot.to_json() for slot in self.slots]
        record: dict[str, Any] = {
            "text": self.text,
            "intent": self.intent,
            "confidence": self.confidence,
            "slots": slots,
        }
        if self.out_of_scope:
            record["out_of_scope"] = True
        if self.asr_index is not None:
            record["asr_index"] = self.asr_index
        if self.readings is not None:
            record["readings"] = [reading.to_json() for reading in self.readings]
        return record
