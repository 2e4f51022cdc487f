"""Documents from a file, folder or glob, and to a file."""

import contextlib
import itertools
import os
from collections.abc import Container, Iterable, Iterator
from pathlib import Path
from typing import Any

from jaxslu.data.corpus import Corpus, write_records
from jaxslu.data.documents import corpora, records
from jaxslu.data.documents.document import Document
from jaxslu.data.files import MAX_DOCUMENT, read_lines
from jaxslu.data.formats import json_rows
from jaxslu.data.labels import plain_name
from jaxslu.data.paths import find_files
from jaxslu.data.reading import log_notes, paused_gc
from jaxslu.data.split_names import listed, read_files, without_split
from jaxslu.errors import DataError

_HEAD = 50  # Rows that decide what a file holds: the first document may have no entities.


@paused_gc()
def read_documents(path: str | os.PathLike[str], apart: Container[object] = ()) -> list[Document]:
    """The documents of JSON or JSONL files: native, DocRED, SciERC or CoNLL04.

    `PATH:test` keeps one split of a path that holds several. For `apart`, see `splits_by_name`.
    """

    def read(file: Path) -> Iterator[tuple[Document, str | None]]:
        for row, source in _rows(file):
            is_foreign = type(row) is dict and "text" not in row and corpora.is_foreign(row)
            reader = corpora.read_foreign if is_foreign else records.from_record
            yield (document := reader(row, source, notes.note)), document.split

    path, notes = os.fspath(path), Corpus()
    files, others = find_files(without_split(path)[0], _is_json)
    for file in others:
        notes.note(str(file), "a file of no known format")
    documents, splits = read_files(path, files, read, apart)
    log_notes(notes)
    if not documents:
        raise DataError(f"{path}: found no documents")
    return [d._replace(split=split) for d, split in zip(documents, splits, strict=True)]


def document_files(path: str) -> list[tuple[str, Path]]:
    """Each file that `read_documents` would read."""
    return listed(path, _is_json)


def holds_documents(path: str | os.PathLike[str]) -> bool:
    """Whether the first rows at `path` are annotated documents, and not utterances."""
    with contextlib.suppress(DataError, OSError):  # Whoever reads the file will say what is wrong.
        _, file = document_files(os.fspath(path))[0]
        if file.is_file():  # A look would use up a pipe.
            rows = (row for row, _ in itertools.islice(_rows(file), _HEAD) if type(row) is dict)
            return any(corpora.is_foreign(row) or _is_annotated(row) for row in rows)
    return False


def write_documents(path: str | os.PathLike[str], documents: Iterable[Document]) -> None:
    """Writes native JSONL. A failure leaves an existing file as it was."""
    write_records(path, map(records.to_record, documents))


def _is_json(file: Path) -> bool:
    return file.suffix.lower() in (".json", ".jsonl", ".ndjson")


def _rows(file: Path) -> Iterator[tuple[Any, str]]:
    return json_rows.values(read_lines(file, MAX_DOCUMENT), str(file))


def _is_annotated(row: dict[str, Any]) -> bool:
    """SLURP and Snips have "entities" too, but with an intent or with no text beside them."""
    keys = set(map(plain_name, row))
    return "text" in keys and "intent" not in keys and bool(keys & {"entities", "relations"})
