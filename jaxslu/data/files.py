"""Bytes to numbered lines and JSON values, within the stated limits; and atomic writing."""

import codecs
import collections
import contextlib
import errno
import functools
import hashlib
import io
import itertools
import json
import os
import re
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from select import select
from typing import IO, Any, BinaryIO

import orjson

from jaxslu.errors import DataError

MAX_LINE = 1_000_000  # Characters.
MAX_DOCUMENT = 100_000_000  # Characters of a JSON or YAML file that is parsed whole.

Lines = Iterable[tuple[int, str]]
File = str | os.PathLike[str] | BinaryIO

_BUSY = 4096  # Bytes at once, which nobody typed. More may be a millisecond away.
_UNDECODED = re.compile("[\udc80-\udcff]")


def read_lines(file: File, limit: int = MAX_LINE) -> Iterator[tuple[int, str]]:
    """Yields `(number, line)` lazily, counting from 1, without line ends or byte-order marks.

    `file` is a path, or a binary stream, which is left open. It must hold UTF-8.
    """
    name = file if isinstance(file, str | os.PathLike) else getattr(file, "name", "input")
    return sound_lines(read_blocks(file), str(name), limit)


def read_blocks(file: File, size: int = 1 << 16) -> Iterator[str]:
    """Text as it arrives: a typed line at once, a file or a busy pipe `size` bytes at a time."""
    utf8 = codecs.getincrementaldecoder("utf-8-sig")("surrogateescape")
    decoder = io.IncrementalNewlineDecoder(utf8, translate=True)
    stream: Any
    is_path = isinstance(file, str | os.PathLike)
    with open(file, "rb") if is_path else contextlib.nullcontext(file) as stream:  # type: ignore[arg-type] # noqa: PTH123
        while block := (more := stream.read1(size)):
            is_pipe = not stream.seekable()
            while is_pipe and len(more) >= _BUSY and select([stream], [], [], 1e-3)[0]:
                block += (more := stream.read1(size - len(block)))
            yield decoder.decode(block).replace("\n\ufeff", "\n")  # Files get concatenated.
    yield decoder.decode(b"", final=True)


def line_batches(blocks: Iterable[str], limit: int) -> Iterator[list[tuple[int, str]]]:
    """The numbered lines that each block completes. One past `limit` comes at once, cut short."""
    rest: list[str] = []
    number, size, is_cut = 1, 0, False
    for block in blocks:
        *lines, last = block.split("\n")
        if lines:
            lines[0] = "".join([*rest, lines[0]]).removeprefix("\ufeff")
            yield list(enumerate(lines, number))[is_cut:]
            rest, number, size, is_cut = [], number + len(lines), 0, False
        if not is_cut:
            rest.append(last)
            if is_cut := (size := size + len(last)) > limit:
                yield [(number, "".join(rest))]
    if size and not is_cut:
        yield [(number, "".join(rest))]


def sound_lines(blocks: Iterable[str], name: str, limit: int) -> Iterator[tuple[int, str]]:
    for number, line in itertools.chain.from_iterable(line_batches(blocks, limit)):
        if fault := fault_of(line, limit):
            raise DataError(f"{name}:{number}: {fault}")
        yield number, line


def fault_of(line: str, limit: int) -> str | None:
    """Why a line that was decoded with `surrogateescape` cannot be read."""
    if len(line) > limit:
        return f"the line is over the limit of {limit:,} characters"
    if "\0" not in line and (line.isascii() or not _UNDECODED.search(line)):
        return None
    if line.startswith(("PK\3\4", "\udcd0\udccf\x11")):
        return "a workbook or an archive cannot be read; save the sheet as CSV (UTF-8)"
    cause = "holds a NUL byte" if "\0" in line else "is in another encoding"
    return f"not UTF-8 text, as it {cause}; save the file as UTF-8"


def join_lines(lines: Lines, name: str) -> str:
    """The whole text of a file that can only be parsed in one piece."""
    kept, size = [], 0
    for number, line in lines:
        size += len(line) + 1
        if size > MAX_DOCUMENT:
            raise DataError(
                f"{name}:{number}: over the limit of {MAX_DOCUMENT:,} characters; split the file"
            )
        kept.append(line)
    return "\n".join(kept)


def parse_json(text: str, source: str) -> Any:
    """Parses one line, whose `source` is "file:line", or a whole file, named by `source`."""
    with contextlib.suppress(orjson.JSONDecodeError, orjson.JSONEncodeError):
        value = orjson.loads(text)
        # orjson is quick, but keeps the last of a repeated key, whose colon is then missing.
        if orjson.dumps(value).count(b":") == text.count(":") and "\\u003" not in text:
            return value

    def unrepeated(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(pairs)) < len(pairs):
            ((key, _),) = collections.Counter(key for key, _ in pairs).most_common(1)
            raise DataError(f"{source}: the key {key!r:.40} comes twice in one object; merge them")
        return found

    try:  # Python writes NaN, though JSON has none. It is read as null.
        value = json.loads(text, object_pairs_hook=unrepeated, parse_constant=lambda _: None)
        json.dumps(value, ensure_ascii=False).encode()  # Refuses half of a surrogate pair.
    except RecursionError:
        raise DataError(f"{source}: broken JSON: it is nested too deeply") from None
    except json.JSONDecodeError as error:
        where = source if re.search(r":\d+$", source) else f"{source}:{error.lineno}"
        near = text[max(error.pos - 20, 0) : error.pos + 20]
        raise DataError(
            f"{where}: broken JSON at column {error.colno}, near {near!r}: {error.msg}"
        ) from None
    except ValueError as error:
        raise DataError(f"{source}: broken JSON: {error}") from None
    return value


@contextlib.contextmanager
def expecting(shape: str, source: str) -> Iterator[None]:
    """Reports parsed JSON that lacks a key, or holds the wrong type, as the file's fault."""
    try:
        yield
    except KeyError as error:
        raise DataError(f"{source}: not {shape}: the key {error} is missing") from None
    except (TypeError, AttributeError, IndexError, ValueError) as error:
        raise DataError(f"{source}: not {shape}: a value has the wrong form ({error})") from None


def digest(path: Path) -> str:
    """The SHA-256 of a file's content. A run asks several times, and a large file is read once."""
    status = path.stat()
    # A file that changed just now could change again within one tick of its clock.
    settled = time.time() - status.st_ctime > 2
    version = (status.st_ino, status.st_size, status.st_ctime_ns, status.st_mtime_ns)
    return (_digest if settled else _digest.__wrapped__)(path, version)


@functools.lru_cache(maxsize=64)
def _digest(path: Path, _version: tuple) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it has been written without an error."""
    if Path(path).exists() and not Path(path).is_file():  # A pipe or device cannot be replaced.
        with Path(path).open("wb") as stream:
            yield stream
        return
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as stream:
            if target.exists():
                partial.chmod(target.stat().st_mode)
            yield stream
        partial.replace(target)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):  # These name no file.
            error.filename = str(target)
        raise
    finally:
        partial.unlink(missing_ok=True)


def write_records(path: str | os.PathLike[str], records: Iterable[dict[str, Any]]) -> None:
    with replacing(path) as stream:
        stream.writelines(orjson.dumps(r, option=orjson.OPT_APPEND_NEWLINE) for r in records)
