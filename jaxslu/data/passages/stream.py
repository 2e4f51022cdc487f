"""Long texts to predict on, as they arrive: a typed line at once, a long one in parts."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from jaxslu.data.files import MAX_DOCUMENT, fault_of, sound_lines
from jaxslu.data.formats import table
from jaxslu.data.notes import Notes
from jaxslu.data.passages import tokens
from jaxslu.data.passages.files import SEGMENTS, text_files
from jaxslu.data.requests import Failure, Requests, fault_in, open_input
from jaxslu.errors import DataError

BLOCK = 1 << 16  # Bytes.


class Part(NamedTuple):
    """Some of a text. Only the last part of a batch may leave its text open."""

    text: str
    is_end: bool = True
    id: str | None = None


def stream_parts(path: str | None) -> Iterator[list[Part] | Failure]:
    """A text for each line or row of a file or of standard input, in batches.

    In a folder or glob, each plain file is one text. A failure takes the place of an open text.
    """
    ids = text_files(path) if path else {}
    if not path or [*ids] == [Path(path).expanduser()]:
        yield from _batches(next(iter(ids), None), next(iter(ids.values()), None), is_whole=False)
        return
    for file, key in ids.items():
        try:
            yield from _batches(file, key, is_whole=True)
        except DataError as error:
            yield Failure(str(error), key)


def _batches(path: Path | None, key: str | None, is_whole: bool) -> Iterator[list[Part] | Failure]:
    name, head, blocks = open_input(path, BLOCK)
    lines = sound_lines(blocks, name, MAX_DOCUMENT)
    if tokens.is_tokens(name, head):
        yield [Part(tokens.read(lines, name, head), id=key)]
    elif head and SEGMENTS.match(head[0]):
        segments = table.records(lines, name, ("text",), Notes())
        yield [Part(" ".join(row["text"] for row, _ in segments), id=key)]
    elif (requests := Requests(name, head, None, MAX_DOCUMENT, key)).reader:
        key = key if is_whole else None
        for batch in requests.batches(blocks, blanks=False):
            yield (
                [Part(r.text, id=r.id or key) for r in batch] if isinstance(batch, list) else batch
            )
    elif not is_whole:
        yield from _lines(blocks, name)
    else:
        for block in blocks:
            if fault := fault_of(block, len(block)):
                raise DataError(f"{name}: {fault}")
            yield [Part(block, is_end=False)]
        yield [Part("", id=key)]


def _lines(blocks: Iterator[str], name: str) -> Iterator[list[Part] | Failure]:
    number, is_open, has_failed = 1, False, False
    for block in filter(None, blocks):
        parts, pieces = list[Part](), block.split("\n")
        for left, piece in zip(reversed(range(len(pieces))), pieces, strict=True):
            if not has_failed and (fault := fault_in(piece)):
                yield from (parts, Failure(f"{name}:{number}: {fault}"))
                parts, has_failed = [], True
            if not has_failed and (left or piece):
                parts.append(Part(piece, is_end=left > 0))
            is_open = not left and bool(piece)
            number, has_failed = number + (left > 0), has_failed and is_open
        yield parts
    if is_open and not has_failed:
        yield [Part("")]
