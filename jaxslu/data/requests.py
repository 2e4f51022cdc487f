"""Texts to predict on, as they arrive: a typed line at once, a large file in batches."""

import logging
import os
import re
import stat
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

from jaxslu.data.example import Example
from jaxslu.data.files import parse_json, read_lines
from jaxslu.data.records import from_record, n_best, with_native_keys

log = logging.getLogger(__name__)

BATCH_ROWS, BATCH_CHARACTERS = 10_000, 400_000  # Whichever comes first closes a batch.


def request_batches(path: str | None, asr: bool | None = None) -> Iterator[list[Example]]:
    """A row for every line of the file, or of standard input; blank lines are empty texts.

    A row keeps its n-best list only if that is what to read, and then `text` is the list's first.
    It is so for a row without a text and, given `asr`, for any. False logs a list that is unread.
    """
    is_file = stat.S_ISREG(os.stat(path or sys.stdin.fileno()).st_mode)  # noqa: PTH116
    inbox = _Inbox()
    threading.Thread(target=inbox.fill, args=[_requests(path, asr)], daemon=True).start()
    # A file never keeps us waiting, and so it is cut at the same lines every time.
    while rows := inbox.take(only_full=is_file):
        yield rows


class _Inbox:
    """At most one batch, which a thread fills while the model works on the one before."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._rows: list[Example] = []
        self._characters, self._ended = 0, False
        self._error: Exception | None = None

    def fill(self, rows: Iterator[Example]) -> None:
        try:
            for row in rows:
                with self._changed:
                    self._changed.wait_for(lambda: not self._is_full())
                    self._rows.append(row)
                    self._characters += sum(map(len, row.asr)) or len(row.text)
                    if len(self._rows) == 1 or self._is_full():
                        self._changed.notify()
        except Exception as error:  # Raised by `take`, after the rows that came before it.
            self._error = error
        with self._changed:
            self._ended = True
            self._changed.notify()

    def take(self, only_full: bool) -> list[Example]:
        """Waits for rows, and gives none at the end."""
        with self._changed:
            self._changed.wait_for(
                lambda: self._ended or (self._is_full() if only_full else self._rows)
            )
            rows, self._rows, self._characters = self._rows, [], 0
            self._changed.notify()
        if self._error and not rows:
            raise self._error
        return rows

    def _is_full(self) -> bool:
        return len(self._rows) >= BATCH_ROWS or self._characters >= BATCH_CHARACTERS


def _requests(path: str | None, asr: bool | None) -> Iterator[Example]:
    # A stream of its own: Python aborts at exit if a thread is still reading `sys.stdin`.
    file = path or open(sys.stdin.fileno(), "rb", closefd=False)  # noqa: SIM115
    is_json = True if Path(path or "").suffix.lower() == ".jsonl" else None
    for number, line in read_lines(file):
        source = f"{path or 'standard input'}:{number}"
        if is_json is None and line.strip():
            is_json = bool(re.match(r'\s*\{\s*"', line))
        if not (is_json and line.strip()):
            yield Example(line, source=source)
            continue
        record = with_native_keys(parse_json(line, source), source)
        if record.get("asr") is not None and (asr or record.get("text") is None):
            first = (*n_best(record["asr"], source), "")[0]
            yield from_record(record | {"text": first, "slots": None}, source)
            continue
        row = from_record(record, source)
        if row.asr and asr is False:
            log.info(f'{source}: reading "text"; --asr would read the rows\' "asr" lists instead.')
            asr = None
        yield row._replace(asr=())
