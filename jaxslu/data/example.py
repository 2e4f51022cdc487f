"""One annotated utterance: what every reader gives and everything else consumes."""

from typing import NamedTuple, Protocol, Self


class Slot(NamedTuple):
    """`text[start:end]` is a value of this type."""

    start: int
    end: int
    type: str
    resolved: str | None = None  # The canonical value, where the data names one.


class Example(NamedTuple):
    """An utterance. Slots are in text order and do not overlap."""

    text: str
    intent: str | None = None
    slots: tuple[Slot, ...] | None = None  # None is "not annotated"; () is "has no slots".
    asr: tuple[str, ...] = ()  # The n-best list of one recording, best first.
    id: str | None = None
    group: str | None = None  # Rows that splits keep together. None: the normalised text.
    domain: str | None = None
    simulated: bool = False  # Whether `asr` came from the error simulator.
    source: str = ""  # "file:line", for messages.


class Row(Protocol):
    """What utterances, texts and documents have in common."""

    @property
    def text(self) -> str: ...
    @property
    def asr(self) -> tuple[str, ...]: ...
    @property
    def id(self) -> str | None: ...
    @property
    def group(self) -> str | None: ...
    @property
    def simulated(self) -> bool: ...
    @property
    def source(self) -> str: ...
    def _replace(
        self, *, asr: tuple[str, ...] = ..., simulated: bool = ..., id: str | None = ...
    ) -> Self: ...
