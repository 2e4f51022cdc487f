"""All that a model is apart from its weights: its encoder's words and sizes, and its labels."""

import dataclasses
from typing import Any, Self

from flax import linen as nn

from jaxslu import encoders
from jaxslu.slu.network import Network
from jaxslu.text import Normaliser


@dataclasses.dataclass(frozen=True)
class Spec:
    normaliser: Normaliser
    encoder: encoders.EncoderSpec
    intents: list[str]  # Empty without an intent head.
    slot_types: list[str]  # Empty without a slot head.
    synonyms: dict[str, dict[str, str]]  # Slot type, then value, to the canonical value.
    intent_slots: dict[str, list[str]]  # The slot types that each intent had in training.

    def network(self, encoder: nn.Module) -> Network:
        return Network(encoder, len(self.intents), len(self.slot_types))

    def to_json(self) -> dict[str, Any]:
        parts = {"normaliser": self.normaliser.to_json(), "encoder": self.encoder.to_json()}
        return vars(self) | parts

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        revived: dict[str, Any] = {
            "normaliser": Normaliser.from_json(fields["normaliser"]),
            "encoder": encoders.from_json(fields["encoder"]),
        }
        return cls(**fields | revived)
