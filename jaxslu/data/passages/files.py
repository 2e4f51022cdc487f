"""Punctuated texts from a file, folder or glob."""

import contextlib
import functools
import logging
import re
from collections.abc import Container
from itertools import filterfalse
from pathlib import Path

from jaxslu.data import formats
from jaxslu.data.corpus import Corpus
from jaxslu.data.example import Example
from jaxslu.data.files import MAX_DOCUMENT, Lines, join_lines
from jaxslu.data.formats import json_rows
from jaxslu.data.labels import plain_name
from jaxslu.data.passages import prose, tokens
from jaxslu.data.paths import find_files, identity, name_below
from jaxslu.data.recognisers import as_row, recording_key
from jaxslu.data.records import as_name, n_best
from jaxslu.data.split_names import listed, split_named, split_of_key, without_split
from jaxslu.errors import DataError

log = logging.getLogger(__name__)

_SUFFIXES = (".json", ".jsonl", ".ndjson", ".txt", ".md", ".nlp", ".tsv", ".csv", "")
SEGMENTS = re.compile(r"start[\t,]end[\t,](speaker,)?text$")  # Whisper's and whisper.cpp's header.
is_text_file = functools.partial(formats.is_data_file, suffixes=_SUFFIXES)
_open = functools.partial(formats.open_lines, limit=MAX_DOCUMENT)


def read_passages(path: str) -> list[Example]:
    """A file is one text, unless it is JSON with several. A row's `asr` is its best hypothesis."""
    return read_texts(path).examples


def read_texts(path: str, apart: Container[object] = ()) -> Corpus:
    """With their splits. For `apart`, see `splits_by_name`."""
    corpus, unspoken, ids = Corpus(), [], text_files(without_split(path)[0], apart)

    def read(file: Path, corpus: Corpus) -> None:
        name, (head, lines) = str(file), _open(file)
        if tokens.is_tokens(name, head):
            corpus.add(Example(tokens.read(lines, name, head), id=ids[file], source=name))
        elif formats.speech_reader(name, head):
            _add_json(lines, file, ids[file], corpus)
        else:
            text, count = prose.spoken_part(join_lines(lines, name))
            unspoken.append(count)
            corpus.add(Example(text, id=ids[file], source=name))

    corpus.add_files(path, ids, read, apart)
    corpus.log_notes()
    if count := sum(unspoken):
        log.info(f"{path}: left out {count:,} speaker labels and notes such as (Laughter).")
    if not any(passage.text.strip() for passage in corpus.examples):
        raise DataError(f"{path}: found no text")
    return corpus


def text_files(path: str, apart: Container[object] = ()) -> dict[Path, str]:
    """Each text's file and id: its stem, after its folders where stems repeat.

    Whisper writes each result in several forms side by side, which count as one text.
    """
    files, others = find_files(path, is_text_file)
    if others:
        log.info(f"{path}: skipped {len(others):,} files of other kinds, such as {others[0]}.")
    forms: dict[Path, list[Path]] = {}
    for file in files:
        forms.setdefault(name_below(path, file).parent / recording_key(file.stem), []).append(file)
    names = {
        name: "/".join([*filterfalse(split_named, name.parts[:-1]), name.name]) for name in forms
    }
    is_repeated = len({name.name for name in forms}) < len({*names.values()})
    return {
        file: names[name] if is_repeated else name.name
        for name, own in forms.items()
        for file in _distinct(own, apart)
    }


def holds_punctuation(path: str) -> bool:
    """Whether the first file at `path` is a punctuated text, and not annotated utterances."""
    with contextlib.suppress(DataError, OSError):  # Whoever reads the file will say what is wrong.
        file = listed(path, is_text_file)[0][1]
        if not file.is_file():  # A look would use up a pipe.
            return False
        head = "\n".join(lines := _open(file)[0])
        if json_rows.looks_like([head]):
            return re.search(r'"(punctuated|segments|transcripts)"\s*:', head, re.I) is not None
        if tokens.is_tokens(str(file), lines):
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
    _add_json(_open(result)[1], result, "", heard := Corpus())
    letters = "".join("".join(row.text for row in heard.examples).split())
    for other in others:
        if "".join("".join(line for _, line in _open(other)[1]).split()) != letters:
            raise DataError(
                f"{other} and {result.name} beside it are two different texts of one name; "
                f"name one kind with a glob, such as {other.parent / ('*' + other.suffix)}"
            )
    return [next((file for file in others if identity(file) in apart), result)]


def _is_timed(file: Path) -> bool:
    """Whisper's other forms, which are never read as text."""
    return file.suffix.lower() in (".srt", ".vtt") or any(map(SEGMENTS.match, _open(file)[0]))


def _add_json(lines: Lines, file: Path, own: str, corpus: Corpus) -> None:
    """Each row, or all that a recogniser made of one recording, with the split that it names."""
    for value, source in json_rows.values(lines, str(file)):
        # `predict` writes the marks beside the bare text.
        marked = [k for k in value if plain_name(k) == "punctuated"] if type(value) is dict else []
        punctuated = [value.pop(key) for key in marked]
        row = as_row(value, source, corpus)
        key, group = (as_name(row.get(field), field, source) for field in ("id", "group"))
        if json_rows.is_result(value) and file.suffix.lower() == ".json":
            key = key or own
        texts = [*(punctuated or [row.get("text")]), *n_best(row.get("asr"), source)[:1]]
        text, *asr = [text for text in texts if text is not None] or [None]
        if type(text) is not str:
            raise DataError(f'{source}: expected a string under "text", or a recogniser\'s result')
        passage = Example(text, asr=tuple(asr), id=key, group=group, source=source)
        corpus.add(passage, split_of_key(row.get("split"), source))
