"""All that a model is apart from its weights: its encoder's words and sizes, and its labels."""

import dataclasses
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from jaxtyping import Bool

from jaxslu import encoders
from jaxslu.slu.calibration import Calibration
from jaxslu.slu.network import Network
from jaxslu.text import Normaliser


@dataclasses.dataclass(frozen=True)
class Spec:
    normaliser: Normaliser
    encoder: encoders.Encoder
    intents: list[str]  # Empty without an intent head.
    slot_types: list[str]  # Empty without a slot head.
    synonyms: dict[str, dict[str, str]]  # Slot type, then value, to the canonical value.
    intent_slots: dict[str, list[str]]  # The slot types that each intent had in training.
    # Of `text.Edges`. None in a model of format 1, whose slots are their words and no more.
    edges: dict[str, Any] | None = None
    familiar_words: Sequence[str] = ()  # Those of the training transcripts, in lower case.
    calibration: Calibration = Calibration()  # noqa: RUF009
    cased: bool = False  # Whether the encoder is shown capitals.
    blended: bool = False  # Whether a linear model has its say in the intents.

    def read(self, text: str) -> list[str]:
        """The words that the encoder is given."""
        return self.normaliser.cased(text) if self.cased else self.normaliser.forms(text)

    def network(self, encoder: encoders.EncoderNetwork) -> Network:
        by_likeness = self.blended and self.encoder.pretrained
        return Network(encoder, len(self.intents), len(self.slot_types), by_likeness)

    def slots_of_intent(self) -> Bool[np.ndarray, "intents slot_types"]:
        """An intent whose rows had no slot labels may have any slot."""
        had = ({*self.intent_slots.get(intent, self.slot_types)} for intent in self.intents)
        return np.array([[kind in own for kind in self.slot_types] for own in had], bool)

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        revived: dict[str, Any] = {
            "normaliser": Normaliser.from_json(fields["normaliser"]),
            "encoder": encoders.from_json(fields["encoder"]),
            "calibration": Calibration(**fields.get("calibration", {})),
        }
        return cls(**fields | revived)
