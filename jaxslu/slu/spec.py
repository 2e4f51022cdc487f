"""All that a model is apart from its weights: its words, its labels and its sizes."""

import dataclasses
from typing import Any, Self

from jaxslu.data.vocabulary import Vocabulary
from jaxslu.models import BiLSTMEncoder
from jaxslu.slu.network import Network
from jaxslu.text import Normaliser


@dataclasses.dataclass(frozen=True)
class Spec:
    normaliser: Normaliser
    words: Vocabulary
    alphabet: Vocabulary
    frozen_words: bool  # Whether the word table is pretrained, not learned.
    sizes: dict[str, int]  # Fields of the encoder.
    intents: list[str]  # Empty without an intent head.
    slot_types: list[str]  # Empty without a slot head.
    synonyms: dict[str, dict[str, str]]  # Slot type, then value, to the canonical value.

    def network(self, **running: Any) -> Network:
        """`running` holds the encoder's fields that change no weight's shape, such as dropout."""
        encoder = BiLSTMEncoder(self.alphabet.size, **self.sizes, **running)  # type: ignore[arg-type]
        return Network(encoder, len(self.intents), len(self.slot_types))

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {
            "normaliser": self.normaliser.to_json(),
            "words": self.words.items,
            "alphabet": self.alphabet.items,
        }

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        revived: dict[str, Any] = {
            "normaliser": Normaliser.from_json(fields["normaliser"]),
            "words": Vocabulary(fields["words"]),
            "alphabet": Vocabulary(fields["alphabet"]),
        }
        return cls(**fields | revived)
