"""Bytes to numbered lines and JSON values, within the stated limits; and atomic writing."""

import contextlib
import errno
import functools
import hashlib
import io
import os
import re
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any, BinaryIO

import orjson

from jaxslu.errors import DataError

MAX_LINE = 1_000_000  # Characters.
MAX_DOCUMENT = 100_000_000  # Characters of a JSON or YAML file that is parsed whole.
MAX_NESTING = 100

Lines = Iterable[tuple[int, str]]

_NOT_TEXT = re.compile("[\0\udc80-\udcff]")  # NUL, or a byte that UTF-8 could not decode.
_TOO_DEEP = f"nested more than {MAX_NESTING} levels deep, which is the limit"


def read_lines(
    file: str | os.PathLike[str] | BinaryIO, limit: int = MAX_LINE
) -> Iterator[tuple[int, str]]:
    """Yields `(number, line)` lazily, counting from 1, without line ends or byte-order marks.

    `file` is a path, or a binary stream, which is left open. It must hold UTF-8.
    """
    with contextlib.ExitStack() as stack:
        if isinstance(file, str | os.PathLike):
            file = stack.enter_context(Path(file).open("rb"))
        name = getattr(file, "name", "input")
        text = io.TextIOWrapper(file, encoding="utf-8", errors="surrogateescape")
        stack.callback(lambda: text.closed or text.detach())
        for number, line in enumerate(iter(lambda: text.readline(limit + 1), ""), 1):
            line = line.removesuffix("\n")
            if len(line) > limit:
                raise DataError(
                    f"{name}:{number}: the line is over the limit of {limit:,} characters"
                )
            if "\0" in line or not line.isascii():
                if _NOT_TEXT.search(line):
                    cause = "holds a NUL byte" if "\0" in line else "is in another encoding"
                    raise DataError(
                        f"{name}:{number}: not UTF-8 text, as it {cause}; save the file as UTF-8"
                    )
                line = line.removeprefix("\ufeff")  # On any line: files get concatenated.
            yield number, line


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
    try:
        value = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        if "depth" in error.msg or "recursion" in error.msg:
            raise too_deep(source) from None
        where = source if re.search(r":\d+$", source) else f"{source}:{error.lineno}"
        near = text[max(error.pos - 20, 0) : error.pos + 20]
        raise DataError(
            f"{where}: broken JSON at column {error.colno}, near {near!r}: {error.msg}"
        ) from None
    if text.count("[") + text.count("{") > MAX_NESTING and _depth(value) > MAX_NESTING:
        raise too_deep(source)
    return value


def too_deep(source: str) -> DataError:
    return DataError(f"{source}: {_TOO_DEEP}")


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [item for item in level if isinstance(item, dict | list)]:
        depth += 1
        level = [x for item in level for x in (item.values() if isinstance(item, dict) else item)]
    return depth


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
