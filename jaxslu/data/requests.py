"""Texts to predict on, as they arrive: a typed line at once, a large file in batches."""

import queue
import re
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

from jaxslu.data.example import Example
from jaxslu.data.files import parse_json, read_lines
from jaxslu.data.records import from_record

BATCH = 4096


def request_batches(path: str | None) -> Iterator[list[Example]]:
    """A row for every line of the file, or of standard input; blank lines are empty texts."""
    rows: queue.Queue[Example | Exception | None] = queue.Queue(BATCH)

    def read() -> None:
        try:
            for row in _requests(path):
                rows.put(row)
            rows.put(None)
        except Exception as error:  # Raised again below, after the rows that came before it.
            rows.put(error)

    threading.Thread(target=read, daemon=True).start()
    while True:
        waiting = [rows.get(), *(rows.get() for _ in range(rows.qsize()))]
        yield [row for row in waiting if isinstance(row, Example)]
        if isinstance(waiting[-1], Exception):
            raise waiting[-1]
        if waiting[-1] is None:
            return


def _requests(path: str | None) -> Iterator[Example]:
    # A stream of its own: Python aborts at exit if a thread is still reading `sys.stdin`.
    file = path or open(sys.stdin.fileno(), "rb", closefd=False)  # noqa: SIM115
    is_json = True if Path(path or "").suffix.lower() == ".jsonl" else None
    for number, line in read_lines(file):
        source = f"{path or 'standard input'}:{number}"
        if is_json is None and line.strip():
            is_json = bool(re.match(r'\s*\{\s*"', line))
        if is_json and line.strip():
            yield from_record(parse_json(line, source), source)
        else:
            yield Example(line, source=source)
