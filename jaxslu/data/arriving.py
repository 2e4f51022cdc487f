"""Text as it arrives: a typed line at once, a file or a busy pipe in large blocks."""

import codecs
import contextlib
import io
import itertools
import sys
from collections.abc import Iterator
from pathlib import Path
from select import select
from typing import Any

from jaxslu.data import formats
from jaxslu.data.files import MAX_DOCUMENT, Lines, fault_of
from jaxslu.data.formats import timed
from jaxslu.errors import DataError

STDIN = "standard input"
_BUSY = 4096  # Bytes at once, which nobody typed. More may be a millisecond away.


def open_blocks(path: str | Path | None, size: int) -> tuple[list[str], Iterator[str]]:
    """The lines that hold anything in the first block that does, and all blocks."""
    ahead, blocks = itertools.tee(_blocks(path, size))
    first = next((block for block in ahead if block.strip()), "")
    head = [line for line in first.split("\n") if line.strip()][: formats.HEAD]
    if 4 * first.count("\0") > len(first) or first.startswith(("PK\3\4", "\udcff\udcfe")):
        raise DataError(f"{path or STDIN}:1: {fault_of(first, len(first))}")  # No row is text.
    return head, blocks


def _blocks(path: str | Path | None, size: int) -> Iterator[str]:
    utf8 = codecs.getincrementaldecoder("utf-8-sig")("surrogateescape")
    decoder = io.IncrementalNewlineDecoder(utf8, translate=True)
    stream: Any
    with Path(path).open("rb") if path else contextlib.nullcontext(sys.stdin.buffer) as stream:
        while block := (more := stream.read1(size)):
            while len(more) >= _BUSY and len(block) < size and select([stream], [], [], 1e-3)[0]:
                block += (more := stream.read1(size - len(block)))
            yield decoder.decode(block).replace("\n\ufeff", "\n")  # Files get concatenated.
    yield decoder.decode(b"", final=True)


def fault_in(line: str, limit: int = MAX_DOCUMENT) -> str | None:
    """Why a line is no request. Subtitles may arrive too slowly to be known by their head."""
    return fault_of(line, limit) or (timed.WHY if timed.CUE.match(line) else None)


def all_lines(blocks: Iterator[str], name: str) -> Lines:
    """For a format that is read in one piece, and so fails as one."""
    for number, line in itertools.chain.from_iterable(line_batches(blocks, MAX_DOCUMENT)):
        if fault := fault_of(line, MAX_DOCUMENT):
            raise DataError(f"{name}:{number}: {fault}")
        yield number, line


def line_batches(blocks: Iterator[str], limit: int) -> Iterator[list[tuple[int, str]]]:
    """The numbered lines that each block completes. Little past `limit` is kept of a line."""
    rest, number = io.StringIO(), 1
    for block in blocks:
        first, *others = block.split("\n")
        if rest.tell() <= limit:
            rest.write(first)
        if others:
            yield list(enumerate([rest.getvalue(), *others[:-1]], number))
            rest, number = io.StringIO(), number + len(others)
            rest.write(others[-1])
    if rest.tell():
        yield [(number, rest.getvalue())]
