"""Where a task's rows come from. The rule that splits them is the same for all."""

import abc
from collections.abc import Container, Iterable, Mapping, Sequence
from pathlib import Path

from jaxslu.config import Config
from jaxslu.data import splits
from jaxslu.data.example import Row
from jaxslu.data.holdout import hold_out
from jaxslu.data.split_names import SPLITS
from jaxslu.errors import UserError
from jaxslu.text import Normaliser


class Reader[R: Row](abc.ABC):
    def __init__(self, config: Config) -> None:
        self.config = config

    @abc.abstractmethod
    def read(self, path: str, apart: Container[object]) -> tuple[list[R], Sequence[str | None]]:
        """The rows at `path`, and the split that each names. `apart` are dev and test files."""

    @abc.abstractmethod
    def files(self, path: str) -> Iterable[tuple[str, Path]]:
        """Each file that `read` would read, after what its name tells the reader."""

    def claims(self, path: str) -> bool:
        """Whether only this task has such files. Without a model, that decides the task."""
        return False

    def paths(self) -> Mapping[str, str]:
        """By split."""
        data = self.config.data
        if data.name:
            raise UserError(f"data.name={data.name} is for intents and slots; set data.train=PATH")
        if not data.train:
            raise UserError("no training data: pass --config.data.train=PATH")
        return {split: str(path) for split in SPLITS if (path := getattr(data, split))}

    def hold_out(self, rows: list[R], normaliser: Normaliser) -> tuple[list[R], list[R]]:
        """Training and dev rows, where the data names no dev rows."""
        return hold_out(rows, self.config.data.dev_share, normaliser)

    def splits(self, normaliser: Normaliser) -> splits.Parts[R]:
        return splits.split_rows(self.paths(), self.read, self.hold_out, normaliser)

    def scored(self, path: str) -> list[R]:
        """Of several splits, the test rows."""
        return splits.scored_rows(path, self.read)

    def fingerprint(self) -> str:
        return splits.fingerprint(self.config.data, self.paths(), self.files)
