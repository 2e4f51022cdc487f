"""Texts to punctuate, as they arrive: a typed line at once, a long one in parts."""

import codecs
import collections
import io
import itertools
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from jaxslu.data.files import MAX_DOCUMENT
from jaxslu.data.passages import rows
from jaxslu.data.passages.files import text_files
from jaxslu.errors import DataError

BLOCK = 1 << 16  # Bytes.


class Part(NamedTuple):
    """Some of a text. Only the last part of a batch may leave its text open."""

    text: str
    is_end: bool = True
    id: str | None = None


def stream_parts(path: str | None) -> Iterator[list[Part]]:
    """A text for each line or JSON row of a file or of standard input, in batches.

    In a folder or glob, each plain file is one text.
    """
    if path is None:
        yield from _batches(_blocks(sys.stdin.buffer, "standard input"), "standard input", False)  # type: ignore[arg-type]
        return
    files = text_files(path)
    for file in files:
        with file.open("rb") as stream:
            yield from _batches(
                _blocks(stream, str(file)), str(file), files != [Path(path).expanduser()]
            )


def _blocks(stream: io.BufferedIOBase, name: str) -> Iterator[str]:
    """Whatever has arrived, without waiting for the end of a line."""
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder("utf-8")(), True)
    line = 1
    for block in itertools.chain(iter(lambda: stream.read1(BLOCK), b""), [b""]):
        try:
            text, bad = decoder.decode(block, final=not block), block.find(b"\0")
        except UnicodeDecodeError as error:
            bad = error.start
        if bad >= 0:
            line += block.count(b"\n", 0, bad)
            raise DataError(f"{name}:{line}: not UTF-8 text; save the file as UTF-8")
        line += text.count("\n")
        yield text.replace("\ufeff", "")


def _batches(blocks: Iterator[str], name: str, is_one_text: bool) -> Iterator[list[Part]]:
    head = next((block for block in blocks if block), "")
    blocks = itertools.chain([head], blocks)
    if read := rows.reader_for(head.lstrip(), name):
        yield from _rows(read, blocks, name, rows.file_id(name) if is_one_text else None)
    elif is_one_text:
        yield from ([Part(block, is_end=False)] for block in blocks)
        yield [Part("", id=rows.file_id(name))]
    else:
        yield from _lines(blocks)


def _lines(blocks: Iterator[str]) -> Iterator[list[Part]]:
    rest = ""
    for block in filter(None, blocks):
        *lines, rest = block.split("\n")
        yield [*map(Part, lines), *([Part(rest, is_end=False)] if rest else [])]
    if rest:
        yield [Part("")]


def _rows(
    read: rows.Reader, blocks: Iterator[str], name: str, key: str | None
) -> Iterator[list[Part]]:
    """A batch ends where the reader would have to wait for more input."""
    waiting: collections.deque[Part] = collections.deque()

    def lines() -> Iterator[tuple[int, str]]:
        number, line = 1, io.StringIO()
        for parts in _lines(blocks):
            waiting.extend(parts)
            while waiting:
                part = waiting.popleft()
                line.write(part.text)
                if line.tell() > MAX_DOCUMENT:
                    raise DataError(
                        f"{name}:{number}: the line is over the limit of {MAX_DOCUMENT:,} "
                        "characters; plain text has no limit"
                    )
                if part.is_end:
                    yield number, line.getvalue()
                    number, line = number + 1, io.StringIO()

    batch = []
    for row in read(lines(), name):
        batch.append(Part(row.text, id=row.id or key))
        if not any(part.is_end and part.text.strip() for part in waiting):
            yield batch
            batch = []
    yield batch
