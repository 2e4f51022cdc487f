"""What readers pass over, so that nothing is left out without a word."""

import dataclasses
import logging
from collections.abc import Callable
from pathlib import Path

from jaxslu.data.paths import find_files
from jaxslu.errors import DataError

logger = logging.getLogger(__name__)


@dataclasses.dataclass(kw_only=True)
class Notes:
    notes: dict[str, list[str]] = dataclasses.field(default_factory=dict)  # What, then where.
    lossy: bool = False  # Whether annotation that a row cannot hold is noted, or refused.

    def note(self, source: str, what: str) -> None:
        self.notes.setdefault(what, []).append(source)

    def lose(self, source: str, what: str) -> None:
        if not self.lossy:
            raise DataError(f"{source}: {what}; mend the row, or let `jaxslu convert` leave it out")
        self.note(source, what)

    def find(self, path: str, wanted: Callable[[Path], bool]) -> list[Path]:
        """The files to read. The others in its folders are noted."""
        files, others = find_files(path, wanted)
        for file in others:
            self.note(str(file), "a file of no known format")
        return files

    def described_notes(self) -> list[str]:
        return [f"{what}: {some(sources)}" for what, sources in self.notes.items()]

    def log_notes(self) -> None:
        for note in self.described_notes():
            logger.warning("Left out %s", note)


class Logged(Notes):
    """For a stream, which may never end: each note is said at once, and only once."""

    def note(self, source: str, what: str) -> None:
        if what not in self.notes:
            logger.warning("Left out %s: first at %s", what, source)
            super().note(source, what)


def some(items: list[str], shown: int = 3) -> str:
    """The first few items, and how many more there are."""
    more = f" and {len(items) - shown:,} more" if len(items) > shown else ""
    return ", ".join(items[:shown]) + more
