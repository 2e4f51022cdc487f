"""What an encoder gives the tasks, which know nothing else about it."""

import abc
import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from flax import linen as nn
from jax.sharding import Mesh
from jaxtyping import Float

from jaxslu.batches.spellers import Speller
from jaxslu.batches.words import MAX_WORDS, WordBatch
from jaxslu.config import Config, ModelConfig
from jaxslu.errors import UserError
from jaxslu.models.params import TABLE, Params

Uses = Float[np.ndarray, " words"]  # How often an epoch shows each of the corpus's words.
Table = Float[np.ndarray, "rows size"]


class EncoderNetwork(nn.Module, kw_only=True):
    """Called with a `WordBatch` and a seed for dropout, or None for no dropout.

    It gives each word's state, [batch, time, size], and zeros in the padding. The table is not
    among its parameters: the rows that a batch names come in `distinct.vectors`.
    """

    dtype: str = "float32"  # Of the matmuls.
    recurrent: ClassVar[bool] = False  # If not, a task may add a recurrent layer of its own.


class Origin(NamedTuple):
    """An encoder before it has met the corpus, and the weights that training inherits."""

    encoder: "Encoder"
    weights: Params


class Start(NamedTuple):
    """An encoder as it is trained on one corpus."""

    encoder: "Encoder"
    network: EncoderNetwork  # With dropout.
    speller: Speller  # For the corpus's words.
    table_shape: tuple[int, int]
    rate: float | None  # The peak learning rate of the network and the table. None: the heads'.
    frozen_table: Table | None = None


class Serving(NamedTuple):
    network: EncoderNetwork
    params: Params  # The network's own.
    speller: Callable[[list[str]], Speller]


class Portable(NamedTuple):
    """How an exported program takes its words."""

    shapes: tuple[str, ...]  # Of its int32 inputs, in terms of `batch` and `time`.
    read: Callable[..., WordBatch]  # From those. The table's rows are filled in afterwards.
    vocabulary: dict[str, Any]  # All that a server needs to make them,
    tokenizer: str | None = None  # with the text of a tokenizer.json.


class Encoder(abc.ABC):
    """A frozen dataclass that holds all of an encoder but its weights.

    Those are its network's parameters, and a table of vectors whose row 0 is never trained.
    """

    kind: ClassVar[str]  # Its name in `model.encoder` and in a model folder.
    pretrained: ClassVar[bool] = False  # Whether its states mean something before training.

    @classmethod
    @abc.abstractmethod
    def create(cls, model: ModelConfig) -> Origin:
        """A new one, with any pretrained weights."""

    @abc.abstractmethod
    def start(self, config: Config, words: list[str], uses: Uses, table: Table | None) -> Start:
        """`words` are the corpus's different words, and `table` is the inherited one."""

    @abc.abstractmethod
    def network(self) -> EncoderNetwork: ...

    @abc.abstractmethod
    def speller(self, words: Sequence[str], table: Table | None = None) -> Speller:
        """In training there is no `table`, as the device holds it."""

    @property
    @abc.abstractmethod
    def work(self) -> int:
        """About how many multiplications the network has for each position."""

    @property
    def most_positions(self) -> int:
        """In one sequence."""
        return MAX_WORDS

    @property
    def cased(self) -> bool:
        """Whether it was pretrained on text with capitals, and so gains by seeing them."""
        return False

    @property
    def label(self) -> str:
        """A value of `model.encoder` that gives this kind of encoder."""
        return self.kind

    @classmethod
    def identity(cls, model: ModelConfig) -> dict[str, Any]:
        """For each config key that names files, a digest of them, so that they may move."""
        return {}

    def saved_table(self, table: Table) -> Table:
        """Without any spare rows that training had."""
        return table

    def serving(self, weights: Params, mesh: Mesh) -> Serving:
        """Its fastest form for prediction on these devices."""
        speller = functools.partial(self.speller, table=weights[TABLE])
        return Serving(self.network(), weights["network"].get("encoder", {}), speller)

    def portable(self) -> Portable:
        raise UserError(f"the encoder {self.label} cannot be exported; serve it with jaxslu.load")

    def to_json(self) -> dict[str, Any]:
        return {"kind": self.kind} | dataclasses.asdict(self)  # type: ignore[call-overload]

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        """From a copy of what `to_json` gave, less its kind."""
        return cls(**fields)
