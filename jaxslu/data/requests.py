"""Texts to predict on. They are never parsed for annotation, and a bad one fails alone."""

import itertools
import logging
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from jaxslu.data import files, formats
from jaxslu.data.example import Example
from jaxslu.data.files import MAX_DOCUMENT, MAX_LINE, fault_of
from jaxslu.data.formats import json_rows, table, unread
from jaxslu.data.notes import Logged
from jaxslu.data.recognisers import as_row, recording_key
from jaxslu.data.records import as_name, n_best, present
from jaxslu.errors import DataError

log = logging.getLogger(__name__)

BATCH_ROWS, BLOCK = 10_000, 1 << 20  # Rows and bytes. Whichever comes first closes a batch.
_NAMES = ("id", "group", "domain")


class Failure(NamedTuple):
    """A row that gets an error line in the place of an answer."""

    error: str
    id: str | None = None


def with_error_lines[Batch](
    batches: Iterable[Batch | Failure],
    answer: Callable[[Iterator[Batch]], Iterable[bytes | Failure]],
    terminal: bool = False,
) -> Iterator[bytes]:
    """The output of `answer` for each run of good batches. Raises at the end if any row failed."""
    first, count = "", 0
    runs: Iterator[Any] = itertools.groupby(batches, lambda batch: isinstance(batch, Failure))
    for is_bad, run in runs:
        for output in run if is_bad else answer(run):
            if isinstance(output, Failure):
                first, count = first or output.error, count + 1
                line = orjson.dumps(present({"id": output.id, "error": output.error}))
                output = (f"error: {output.error}".encode() if terminal else line) + b"\n"
            yield output
    if count:
        raise DataError(f"{first} (rows with an error line for an answer: {count:,})")


def request_batches(path: str | None, asr: bool | None = None) -> Iterator[list[Example] | Failure]:
    """A row for every line of the file, or of standard input; blank lines are empty texts.

    A row keeps its n-best list only if that is what to read, and then `text` is the list's first.
    It is so for a row without a text and, given `asr`, for any. False logs a list that is unread.
    """
    name, head, blocks = open_input(path, BLOCK)
    limit = MAX_DOCUMENT if name.lower().endswith(".json") else MAX_LINE
    return Requests(name, head, asr, limit, recording_key(Path(name).name)).batches(blocks)


def open_input(path: str | Path | None, size: int) -> tuple[str, list[str], Iterator[str]]:
    """Its name; the lines that hold anything in the first block that does; and all blocks."""
    name = str(path or "standard input")
    if path and Path(path).is_dir():
        raise DataError(f"{name} is a folder; name a file of requests")
    ahead, blocks = itertools.tee(files.read_blocks(path or sys.stdin.buffer, size))
    first = next((block for block in ahead if block.strip()), "")
    if 4 * first.count("\0") > len(first) or first.startswith(("PK\3\4", "\udcff\udcfe")):
        raise DataError(f"{name}:1: {fault_of(first, len(first))}")  # No row of it is text.
    return name, [line for line in first.split("\n") if line.strip()][: formats.HEAD], blocks


def fault_in(line: str, limit: int = MAX_DOCUMENT) -> str | None:
    """Why a line is no request. Subtitles may arrive too slowly to be known by their head."""
    return fault_of(line, limit) or (unread.TIMED if unread.CUE.match(line) else None)


class Requests:
    """The requests of one input: plain lines, JSON lines, a JSON list or a table."""

    def __init__(
        self, name: str, head: list[str], asr: bool | None, limit: int, key: str | None
    ) -> None:
        """`key` is the id of a recogniser's result that fills the file."""
        self._key = key
        self._name, self._asr, self._limit, self._notes = name, asr, limit, Logged()
        self.reader = formats.speech_reader(name, head, table.read)
        self._is_document = self.reader is json_rows.read and json_rows.is_document(head)

    def batches(
        self, blocks: Iterator[str], blanks: bool = True
    ) -> Iterator[list[Example] | Failure]:
        groups: Iterable[Iterable[Example | Failure]]
        lines = files.sound_lines(blocks, self._name, MAX_DOCUMENT)
        if self._is_document:
            items = json_rows.values(lines, self._name)
            groups = [(self._attempt(_listed, *item) for item in items)]
        elif self.reader is table.read:
            rows, record = table.parse(lines, self._name, ("text", "asr", *_NAMES), self._notes)
            groups = [(self._attempt(record, *row) for row in rows)]
        else:
            arrived = files.line_batches(blocks, self._limit)
            groups = ((self._line(n, t) for n, t in own if blanks or t.strip()) for own in arrived)
        for group in groups:
            for kind, run in itertools.groupby(group, type):
                for some in map(list[Any], itertools.batched(run, BATCH_ROWS)):
                    yield from some if kind is Failure else [some]

    def _line(self, number: int, line: str) -> Example | Failure:
        source = f"{self._name}:{number}"
        if fault := fault_in(line, self._limit):
            return Failure(f"{source}: {fault}")
        if not self.reader or not line.strip():
            return Example(line, source=source)
        return self._attempt(files.parse_json, line, source)

    def _attempt(
        self, parse: Callable[[Any, str], Any], raw: Any, source: str
    ) -> Example | Failure:
        key = None
        try:
            value = parse(raw, source)
            row = as_row(value, source, self._notes)
            key, group, domain = (as_name(row.get(name), name, source) for name in _NAMES)
            if json_rows.is_result(value) and self._name.lower().endswith(".json"):
                key = key or self._key
            text, heard = self._texts(row, source)
        except DataError as error:
            return Failure(str(error), key)
        return Example(text, None, None, heard, key, group, domain, False, source)

    def _texts(self, row: dict[str, Any], source: str) -> tuple[str, tuple[str, ...]]:
        text, heard = row.get("text"), n_best(row.get("asr"), source)
        if heard and (self._asr or not text):
            return heard[0], heard
        if text is None and row.get("asr") is not None:
            return "", ()
        if type(text) is not str:
            found = f"is {text!r:.40}" if "text" in row else "is missing"
            raise DataError(f'{source}: "text" {found}; expected a string, or a list under "asr"')
        if heard and self._asr is False:
            log.info(f'{source}: reading "text"; --asr would read the rows\' "asr" lists instead.')
            self._asr = None
        return text, ()


def _listed(item: Any, _source: str) -> Any:
    return {"text": item} if type(item) is str else item
