"""Documents from a file, folder or glob, and to a file."""

import contextlib
import itertools
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import orjson

from jaxslu.data.corpus import Corpus
from jaxslu.data.documents import corpora, records
from jaxslu.data.documents.document import Document
from jaxslu.data.files import MAX_DOCUMENT, read_lines, replacing
from jaxslu.data.formats import json_rows
from jaxslu.data.labels import plain_name
from jaxslu.data.paths import find_files
from jaxslu.data.reading import log_notes, paused_gc
from jaxslu.errors import DataError

_HEAD = 50  # Rows that decide what a file holds: the first document may have no entities.


def read_documents(path: str | os.PathLike[str]) -> list[Document]:
    """The documents of JSON or JSONL files: native, DocRED, SciERC or CoNLL04."""
    files, others = find_files(os.fspath(path), _is_json)
    notes = Corpus()
    for file in others:
        notes.note(str(file), "a file of no known format")
    with paused_gc():
        documents = [_read(row, source, notes) for file in files for row, source in _rows(file)]
    log_notes(notes)
    if not documents:
        raise DataError(f"{path}: found no documents")
    return documents


def document_files(path: str) -> list[Path]:
    """Each file that `read_documents` would read."""
    return find_files(path, _is_json)[0]


def holds_documents(path: str | os.PathLike[str]) -> bool:
    """Whether the first rows at `path` are annotated documents, and not utterances."""
    with contextlib.suppress(DataError, OSError):  # Whoever reads the file will say what is wrong.
        file = document_files(os.fspath(path))[0]
        if file.is_file():  # A look would use up a pipe.
            rows = (row for row, _ in itertools.islice(_rows(file), _HEAD) if type(row) is dict)
            return any(corpora.is_foreign(row) or _is_annotated(row) for row in rows)
    return False


def write_documents(path: str | os.PathLike[str], documents: Iterable[Document]) -> None:
    """Writes native JSONL. A failure leaves an existing file as it was."""
    with replacing(path) as stream:
        for document in documents:
            stream.write(orjson.dumps(records.to_record(document)) + b"\n")


def _is_json(file: Path) -> bool:
    return file.suffix.lower() in (".json", ".jsonl", ".ndjson")


def _rows(file: Path) -> Iterator[tuple[Any, str]]:
    return json_rows.values(read_lines(file, MAX_DOCUMENT), str(file))


def _is_annotated(row: dict[str, Any]) -> bool:
    """SLURP and Snips have "entities" too, but with an intent or with no text beside them."""
    keys = set(map(plain_name, row))
    return "text" in keys and "intent" not in keys and bool(keys & {"entities", "relations"})


def _read(row: Any, source: str, notes: Corpus) -> Document:
    if type(row) is dict and "text" not in row and corpora.is_foreign(row):
        return corpora.read_foreign(row, source)
    document = records.from_record(row, source)
    for key in row:
        if plain_name(key) not in records.KEYS:
            notes.note(source, f"the key {key!r:.40}")
    return document
