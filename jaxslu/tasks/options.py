"""What a command may ask of some tasks only."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

MIN_TEXT_MATCH = 0.5


class Punctuated(Protocol):
    @property
    def punctuated(self) -> str: ...


class Punctuator(Protocol):
    """A punctuation model, as other tasks see it."""

    def predict(self, texts: Iterable[str]) -> Sequence[Punctuated]: ...


class Options(NamedTuple):
    """Flags of `predict`, `evaluate` and `study`. Each task names those that it reads."""

    asr: bool = False
    top_k: int | None = None
    intents: list[str] | None = None
    restrict_slots: bool = False
    threshold: float = 0.0
    punctuation: Punctuator | None = None
    min_text_match: float = MIN_TEXT_MATCH
