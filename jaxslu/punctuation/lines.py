"""What `predict` prints for texts of any length."""

import tempfile
from collections.abc import Iterator
from typing import IO, TYPE_CHECKING

import orjson

from jaxslu.data.passages import Part
from jaxslu.report.terminal import printable
from jaxslu.text import rewrite

if TYPE_CHECKING:
    from jaxslu.punctuation.model import Model

# Bytes of a line. A longer one waits on disk for its end, and leaves in parts.
_IN_MEMORY = 1 << 20


def json_lines(model: "Model", batches: Iterator[list[Part]]) -> Iterator[bytes]:
    with (
        tempfile.SpooledTemporaryFile(_IN_MEMORY) as text,
        tempfile.SpooledTemporaryFile(_IN_MEMORY) as punctuated,
    ):
        for pieces in model.stream(batches):
            ready = bytearray()
            for marked, marks, _, is_end, key in pieces:
                text.write(orjson.dumps(marked.text)[1:-1])
                punctuated.write(orjson.dumps(rewrite(marked, marks))[1:-1])
                for part in _line(key, text, punctuated) if is_end else ():
                    if len(ready) > _IN_MEMORY:
                        yield bytes(ready)
                        ready.clear()
                    ready += part
            yield bytes(ready)


def plain_lines(model: "Model", batches: Iterator[list[Part]]) -> Iterator[bytes]:
    for pieces in model.stream(batches):
        for marked, marks, _, is_end, _ in pieces:
            lines = rewrite(marked, marks).expandtabs(1).split("\n")
            yield ("\n".join(map(printable, lines)) + "\n" * is_end).encode()


def _line(key: str | None, text: IO[bytes], punctuated: IO[bytes]) -> Iterator[bytes]:
    """One JSON line, which empties the two files."""
    yield b'{"id":%s,' % orjson.dumps(key) if key else b"{"
    for opening, file in ((b'"text":"', text), (b'","punctuated":"', punctuated)):
        yield opening
        file.seek(0)
        while part := file.read(_IN_MEMORY):
            yield part
        file.seek(0)
        file.truncate()
    yield b'"}\n'
