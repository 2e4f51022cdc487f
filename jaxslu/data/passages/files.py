"""Punctuated texts from a file, folder or glob."""

import contextlib
import itertools
import logging
import re
from collections.abc import Container, Iterator
from pathlib import Path

from jaxslu.data.corpus import Corpus
from jaxslu.data.example import Example
from jaxslu.data.files import MAX_DOCUMENT, join_lines, read_lines
from jaxslu.data.formats import json_rows
from jaxslu.data.passages import prose, rows, tokens
from jaxslu.data.paths import find_files, identity
from jaxslu.data.reading import log_notes
from jaxslu.data.split_names import listed, read_files, without_split
from jaxslu.errors import DataError

log = logging.getLogger(__name__)

_HEAD = 50  # Lines that decide the format.


def read_passages(path: str) -> list[Example]:
    """A file is one text, unless it is JSON with several. A row's `asr` is its best hypothesis."""
    return read_with_splits(path)[0]


def read_with_splits(
    path: str, apart: Container[object] = ()
) -> tuple[list[Example], list[str | None]]:
    """The texts, and the split of each. For `apart`, see `splits_by_name`."""
    notes, unspoken = Corpus(), []

    def read(file: Path) -> Iterator[tuple[Example, str | None]]:
        name, (head, lines) = str(file), _open(file)
        if reader := rows.reader_for(head, name):
            yield from ((row, None) for row in reader(lines, name))
        elif rows.is_json(head, name):
            yield from rows.read_json(lines, name, notes)
        else:
            text, count = prose.spoken_part(join_lines(lines, name))
            unspoken.append(count)
            yield Example(text, id=rows.file_id(name), source=name), None

    passages, splits = read_files(path, text_files(without_split(path)[0], apart), read, apart)
    log_notes(notes)
    if count := sum(unspoken):
        log.info(f"{path}: left out {count:,} speaker labels and notes such as (Laughter).")
    if not any(passage.text.strip() for passage in passages):
        raise DataError(f"{path}: found no text")
    return passages, splits


def passage_files(path: str) -> list[tuple[str, Path]]:
    """Each file that may be read."""
    return listed(path, rows.is_text_file)


def text_files(path: str, apart: Container[object] = ()) -> list[Path]:
    """Whisper writes each result in several forms side by side, which count as one text."""
    files, others = find_files(path, rows.is_text_file)
    if others:
        log.info(f"{path}: skipped {len(others):,} files of other kinds, such as {others[0]}.")
    forms: dict[Path, list[Path]] = {}
    for file in files:
        forms.setdefault(file.parent / rows.file_id(file.name), []).append(file)
    return [file for own in forms.values() for file in _distinct(own, apart)]


def holds_punctuation(path: str) -> bool:
    """Whether the first file at `path` is a punctuated text, and not annotated utterances."""
    with contextlib.suppress(DataError, OSError):  # Whoever reads the file will say what is wrong.
        file = passage_files(path)[0][1]
        if not file.is_file():  # A look would use up a pipe.
            return False
        head, _ = _open(file)
        if json_rows.looks_like([head]):
            return re.search(r'"(punctuated|segments|transcripts)"\s*:', head, re.I) is not None
        if tokens.is_nlp(head) or tokens.is_iwslt(head):
            return re.search(r"\||COMMA|PERIOD", head, re.I) is not None  # CoNLL has O too.
        is_prose = re.search(r"\w[,.?]\s+\w+ \w", head) and not re.search(r"\t|\[.{1,80}:", head)
        return file.suffix.lower() in (".txt", ".md") and bool(is_prose)
    return False


def _distinct(files: list[Path], apart: Container[object]) -> list[Path]:
    """Of the files with one name, a JSON result stands for those that only repeat it."""
    result = next((file for file in files if file.suffix.lower() == ".json"), None)
    if not result:
        return files
    others = [file for file in files if file != result and not _is_timed(file)]
    if not others:
        return [result]
    heard = rows.read_json(_open(result)[1], str(result), Corpus())
    letters = "".join("".join(row.text for row, _ in heard).split())
    for other in others:
        if "".join("".join(line for _, line in _open(other)[1]).split()) != letters:
            raise DataError(
                f"{other} and {result.name} beside it are two different texts of one name; "
                f"name one kind with a glob, such as {other.parent / ('*' + other.suffix)}"
            )
    return [next((file for file in others if identity(file) in apart), result)]


def _is_timed(file: Path) -> bool:
    """Whisper's other forms, which are never read as text."""
    return file.suffix.lower() in (".srt", ".vtt") or _open(file)[0].startswith("start\tend\t")


def _open(file: Path) -> tuple[str, Iterator[tuple[int, str]]]:
    """The start of a file, and all its lines."""
    lines = read_lines(file, MAX_DOCUMENT)
    first = list(itertools.islice(lines, _HEAD))
    return "\n".join(line for _, line in first).lstrip(), itertools.chain(first, lines)
