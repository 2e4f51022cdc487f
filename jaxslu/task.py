"""What a task gives the trainer, which knows nothing else about it."""

from collections.abc import Callable, Hashable
from typing import Any, Protocol

from jaxtyping import Array, Float, UInt32

from jaxslu.batches.words import Batch
from jaxslu.store import SavedModel

# {"network": Linen parameters}, and under TABLE the word vectors if they are learned. A step
# reads and updates only the rows that its batch names; row 0, the unknown word, never changes.
Params = dict[str, Any]
TABLE = "table"


class Objective(Hashable, Protocol):
    """A pure loss. Equal objectives share their compiled steps, so settings that a sweep varies
    belong in the batch."""

    def __call__(
        self, network: Any, batch: Batch, noise: UInt32[Array, ""]
    ) -> tuple[Float[Array, ""], dict[str, Float[Array, ""]]]:
        """The loss, and other scalars to log. `noise` seeds this step's dropout."""


class Task(Protocol):
    """One model and its data."""

    @property
    def objective(self) -> Objective: ...

    @property
    def steps_per_epoch(self) -> int: ...

    def param_shapes(self) -> Params: ...

    def initial_params(self) -> Params: ...

    def epoch(self, number: int) -> Callable[[int], Batch]:
        """Makes the batch of any step of that epoch, the same on each call and on each host."""

    def dev_scores(self, params: Params) -> dict[str, float]:
        """Scores to log. The model with the highest mean of them is kept."""

    def export(self, params: Params) -> SavedModel: ...
