"""Punctuated texts from a file, folder or glob."""

import contextlib
import itertools
import logging
import re
from collections.abc import Iterator
from pathlib import Path

from jaxslu.data.example import Example
from jaxslu.data.files import MAX_DOCUMENT, join_lines, read_lines
from jaxslu.data.formats import json_rows
from jaxslu.data.passages import prose, rows, tokens
from jaxslu.data.paths import find_files
from jaxslu.errors import DataError

log = logging.getLogger(__name__)

_HEAD = 50  # Lines that decide the format.


def read_passages(path: str) -> list[Example]:
    """A file is one text, unless it is JSON with several. A row's `asr` is its best hypothesis."""
    passages: list[Example] = []
    unspoken = 0
    for file in text_files(path):
        name, (head, lines) = str(file), _open(file)
        if read := rows.reader_for(head, name):
            passages += read(lines, name)
        else:
            text, count = prose.spoken_part(join_lines(lines, name))
            passages.append(Example(text, id=rows.file_id(name), source=name))
            unspoken += count
    if unspoken:
        log.info(f"{path}: left out {unspoken:,} speaker labels and notes such as (Laughter).")
    if not any(passage.text.strip() for passage in passages):
        raise DataError(f"{path}: found no text")
    return passages


def text_files(path: str) -> list[Path]:
    files, others = find_files(path, rows.is_text_file)
    if others:
        log.info(f"{path}: skipped {len(others):,} files that are not texts, such as {others[0]}.")
    # Whisper writes each result in several forms side by side, of which JSON is the fullest.
    in_json = {file.with_suffix("") for file in files if file.suffix.lower() == ".json"}
    return [f for f in files if f.suffix.lower() == ".json" or f.with_suffix("") not in in_json]


def holds_punctuation(path: str) -> bool:
    """Whether the first file at `path` is a punctuated text, and not annotated utterances."""
    with contextlib.suppress(DataError, OSError):  # Whoever reads the file will say what is wrong.
        file = find_files(path, rows.is_text_file)[0][0]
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


def _open(file: Path) -> tuple[str, Iterator[tuple[int, str]]]:
    """The start of a file, and all its lines."""
    lines = read_lines(file, MAX_DOCUMENT)
    first = list(itertools.islice(lines, _HEAD))
    return "\n".join(line for _, line in first).lstrip(), itertools.chain(first, lines)
