"""All that a model is apart from its weights: its tokens, its labels and its sizes."""

import dataclasses
from typing import Any, NamedTuple, Self

import numpy as np
from jaxtyping import Int

from jaxslu import encoders
from jaxslu.extraction.network import Network
from jaxslu.extraction.tokens import spoken_tokens, written_tokens
from jaxslu.text import Normaliser, Word


class Label(NamedTuple):
    """What the tagger says of a mention."""

    type: str
    kind: str
    class_: str


@dataclasses.dataclass(frozen=True)
class Spec:
    normaliser: Normaliser
    spoken: bool  # Whether it reads text in spoken form, or as it is written.
    encoder: encoders.Encoder
    labels: list[Label]
    relations: list[str]
    window: int
    units: int
    pair_size: int
    threshold: float
    repeats_corefer: bool  # Whether two equal names were usually one entity in training.
    calibration: dict[str, float] | None = None  # A model of format 1 gives no confidences.

    @property
    def types(self) -> list[str]:
        return list(dict.fromkeys(label.type for label in self.labels))

    @property
    def label_types(self) -> Int[np.ndarray, " labels"]:
        """Each label's place in `types`."""
        types = self.types
        return np.array([types.index(label.type) for label in self.labels], np.int32)

    def tokens(self, text: str) -> list[Word]:
        return spoken_tokens(text, self.normaliser) if self.spoken else written_tokens(text)

    def network(self, encoder: encoders.EncoderNetwork, dropout: float = 0.0) -> Network:
        counts = len(self.labels), len(self.types), len(self.relations)
        return Network(encoder, *counts, self.units, self.pair_size, dropout)

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        revived: dict[str, Any] = {
            "normaliser": Normaliser.from_json(fields["normaliser"]),
            "encoder": encoders.from_json(fields["encoder"]),
            "labels": [Label(*label) for label in fields["labels"]],
        }
        return cls(**fields | revived)
