"""What differs between tasks: how rows are read, learned from, answered and scored."""

import abc
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

from jaxslu.config import Config
from jaxslu.data.holdout import Row
from jaxslu.errors import UserError
from jaxslu.tasks.reader import Reader
from jaxslu.tasks.scorer import Model, Scorer
from jaxslu.text import Normaliser

if TYPE_CHECKING:  # Prediction needs no training, and scoring a file of predictions no JAX.
    from jax.sharding import Mesh

    from jaxslu.store import SavedModel
    from jaxslu.tasks.learner import Learner


class Punctuated(Protocol):
    @property
    def punctuated(self) -> str: ...


class Punctuator(Protocol):
    """A punctuation model, as other tasks see it."""

    def predict(self, texts: Iterable[str]) -> Sequence[Punctuated]: ...


class Options(NamedTuple):
    """The flags of `predict`, `evaluate` and `study` that apply to some tasks only."""

    asr: bool = False
    top_k: int | None = None
    intents: list[str] | None = None
    restrict_slots: bool = False
    threshold: float = 0.0
    punctuation: Punctuator | None = None
    min_text_match: float | None = None


class Task[R: Row, M: Model](abc.ABC):
    """`R` is a row of its data, and `M` what `jaxslu.load` gives."""

    name: str  # As in `config.task` and in the model folder.
    options: Sequence[str] = ()  # The `Options` that it reads.

    @abc.abstractmethod
    def reader(self, config: Config) -> Reader[R]: ...

    @abc.abstractmethod
    def scorer(self, normaliser: Normaliser, options: Options) -> Scorer: ...

    @abc.abstractmethod
    def learner(self, config: Config) -> "Learner":
        """Reads and checks all the data, and plans the model."""

    @abc.abstractmethod
    def restore(self, saved: "SavedModel", mesh: "Mesh | None" = None) -> M:
        """Training gives its `mesh`, for the model's `Runner`."""

    @abc.abstractmethod
    def lines(
        self, model: M, path: str | None, options: Options, terminal: bool
    ) -> Iterator[bytes]:
        """What `predict` prints for a file or standard input: JSON, or text for a `terminal`."""

    def require(self, options: Iterable[str]) -> None:
        """Refuses an option that would be ignored."""
        for name in options:
            if name not in self.options:
                raise UserError(f"--{name} does not apply to the {self.name} task; leave it out")
