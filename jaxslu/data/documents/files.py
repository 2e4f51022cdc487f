"""Documents from a file, folder or glob, and to a file."""

import contextlib
import itertools
import os
from collections.abc import Container, Iterable, Iterator
from pathlib import Path
from typing import Any

from jaxslu.data.corpus import Rows
from jaxslu.data.documents import corpora, records
from jaxslu.data.documents.document import Document, check_length
from jaxslu.data.files import MAX_DOCUMENT, read_lines, write_records
from jaxslu.data.formats import json_rows
from jaxslu.data.labels import plain_name
from jaxslu.data.reading import paused_gc
from jaxslu.data.split_names import listed, split_of_key, without_split
from jaxslu.errors import DataError

_HEAD = 50  # Rows that decide what a file holds: the first document may have no entities.


class Documents(Rows[Document]):
    def labels(self) -> dict[str, Iterable[str]]:
        return {
            "entity types": (entity.type for row in self.examples for entity in row.entities),
            "relation types": (own.type for row in self.examples for own in row.relations),
        }

    def limit_hypotheses(self) -> None:
        for row in self.examples:
            check_length(max(row.asr, key=len, default=""), row.source)

    def records(self) -> Iterator[dict[str, Any]]:
        return map(records.to_record, self.examples)


def read_documents(path: str | os.PathLike[str]) -> list[Document]:
    """The documents of JSON or JSONL files: native, DocRED, SciERC or CoNLL04.

    `PATH:test` keeps one split of a path that holds several.
    """
    (found := read_collection(os.fspath(path))).log_notes()
    return found.examples


@paused_gc()
def read_collection(path: str, apart: Container[object] = ()) -> Documents:
    """With their splits, and notes of what was left out. For `apart`, see `splits_by_name`."""
    found = Documents()
    found.add_files(path, found.find(without_split(path)[0], is_json), _read_file, apart)
    found.limit_hypotheses()
    if not found.examples:
        raise DataError(f"{path}: found no documents")
    return found


def holds_documents(path: str | os.PathLike[str]) -> bool:
    """Whether the first rows at `path` are annotated documents, and not utterances."""
    with contextlib.suppress(DataError, OSError):  # Whoever reads the file will say what is wrong.
        _, file = listed(os.fspath(path), is_json)[0]
        if file.is_file():  # A look would use up a pipe.
            rows = (row for row, _ in itertools.islice(_rows(file), _HEAD) if type(row) is dict)
            return any(corpora.corpus_of(row) or _is_annotated(row) for row in rows)
    return False


def write_documents(path: str | os.PathLike[str], documents: Iterable[Document]) -> None:
    """Writes native JSONL. A failure leaves an existing file as it was."""
    write_records(path, map(records.to_record, documents))


def _read_file(file: Path, found: Documents) -> None:
    for row, source in _rows(file):
        if type(row) is dict and "text" not in row and (name := corpora.corpus_of(row)):
            document = corpora.read_foreign(name, row, source, found)
        else:
            document = records.from_record(row, source, found)
        split = next((row[key] for key in row if plain_name(key) == "split"), None)
        found.add(document, split_of_key(split, source))


def is_json(file: Path) -> bool:
    return file.suffix.lower() in (".json", ".jsonl", ".ndjson")


def _rows(file: Path) -> Iterator[tuple[Any, str]]:
    return json_rows.values(read_lines(file, MAX_DOCUMENT), str(file))


def _is_annotated(row: dict[str, Any]) -> bool:
    """SLURP and Snips have "entities" too, but with an intent or with no text beside them."""
    keys = set(map(plain_name, row))
    return "text" in keys and "intent" not in keys and bool(keys & {"entities", "relations"})
