"""`predict` for a task whose requests are short rows."""

import itertools
from collections.abc import Callable, Iterable, Iterator

import orjson

from jaxslu.data import Example
from jaxslu.data.requests import Failure, request_batches, with_error_lines
from jaxslu.errors import DataError
from jaxslu.tasks.records import Json


def answer_rows(
    path: str | None,
    answer: Callable[[list[Example]], Iterable[bytes]],
    asr: bool | None = None,
    terminal: bool = False,
) -> Iterator[bytes]:
    """`answer` gives each row's line. A row that it refuses gets an error line, and only that."""

    def attempt(rows: list[Example]) -> Iterator[bytes | Failure]:
        try:
            yield b"".join(answer(rows))
        except DataError as error:  # Some text is too long for the model. Halving finds it.
            if half := len(rows) // 2:
                yield from itertools.chain(attempt(rows[:half]), attempt(rows[half:]))
            else:
                yield Failure(str(error), rows[0].id)

    batches = request_batches(path, asr)
    return with_error_lines(batches, lambda run: (o for own in run for o in attempt(own)), terminal)


def json_line(row: Example, answer: Json) -> bytes:
    """The answer, after the names that its request had."""
    if not (row.id is row.group is row.domain is None):
        names = {"id": row.id, "group": row.group, "domain": row.domain}
        answer = {key: name for key, name in names.items() if name} | answer
    return orjson.dumps(answer, option=orjson.OPT_APPEND_NEWLINE)
