"""What readers pass over, so that nothing is left out without a word."""

import dataclasses
import logging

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


class Logged(Notes):
    """For a stream, which may never end: each note is said at once, and only once."""

    def note(self, source: str, what: str) -> None:
        if what not in self.notes:
            logger.warning("Left out %s: first at %s", what, source)
            super().note(source, what)
