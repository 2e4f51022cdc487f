"""What differs between tasks: how rows are read, learned from, answered and scored."""

import abc
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from jaxslu.config import Config
from jaxslu.data.example import Example, Row
from jaxslu.errors import UserError
from jaxslu.tasks.answering import answer_rows, json_line
from jaxslu.tasks.options import Options
from jaxslu.tasks.reader import Reader
from jaxslu.tasks.records import as_json
from jaxslu.tasks.scorer import Model, Scorer
from jaxslu.text import Normaliser

if TYPE_CHECKING:  # Prediction needs no training, and scoring a file of predictions no JAX.
    from jax.sharding import Mesh

    from jaxslu.store import SavedModel
    from jaxslu.tasks.learner import Learner


class Task[R: Row, M: Model](abc.ABC):
    """`R` is a row of its data, and `M` what `jaxslu.load` gives."""

    name: str  # As in `config.task` and in the model folder.
    options: Sequence[str] = ()  # The `Options` that it reads.
    reader: Callable[[Config], Reader[R]]
    scorer: Callable[[Normaliser, Options], Scorer]

    @abc.abstractmethod
    def learner(self, config: Config) -> "Learner":
        """Reads and checks all the data, and plans the model."""

    @abc.abstractmethod
    def restore(self, saved: "SavedModel", mesh: "Mesh | None" = None) -> M:
        """Training gives its `mesh`, for the model's `Runner`."""

    def lines(
        self, model: M, path: str | None, options: Options, terminal: bool
    ) -> Iterator[bytes]:
        """What `predict` prints for a file or standard input: JSON, or text for a `terminal`."""

        def answer(rows: list[Example]) -> Iterator[bytes]:
            return map(json_line, rows, as_json(model.predict([row.text for row in rows])))

        return answer_rows(path, answer)

    def require(self, options: Iterable[str]) -> None:
        """Refuses an option that would be ignored."""
        for name in options:
            if name not in self.options:
                raise UserError(f"--{name} does not apply to the {self.name} task; leave it out")
