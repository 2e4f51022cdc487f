"""Texts from files that say where each begins and ends: JSON, and a token a line."""

from collections.abc import Callable, Iterator
from pathlib import Path

from jaxslu.data import formats
from jaxslu.data.example import Example
from jaxslu.data.files import Lines
from jaxslu.data.formats import json_rows, transcripts
from jaxslu.data.labels import plain_name
from jaxslu.data.notes import Notes
from jaxslu.data.passages import tokens
from jaxslu.data.recognisers import as_row, recording_key
from jaxslu.data.records import as_name, n_best
from jaxslu.data.split_names import split_of_key
from jaxslu.errors import DataError

Reader = Callable[[Lines, str], Iterator[Example]]

_SUFFIXES = (".json", ".jsonl", ".ndjson", ".txt", ".md", ".nlp", ".tsv", "")
_MARKED_UP = (".xml", ".html", ".htm", ".rtf", ".trn")


def is_text_file(path: Path) -> bool:
    """Whether a file that was found in a folder is meant to be read."""
    is_notice = path.stem.lower() in ("readme", "license", "licence", "notice")
    return path.suffix.lower() in _SUFFIXES and not is_notice


def file_id(name: str) -> str:
    """`calls/q3.nlp` and `q3.wav.json` both hold the text `q3`."""
    return recording_key(Path(name).stem)


def reader_for(head: str, name: str) -> Reader | None:
    """For a file with a token a line, by its name and first characters."""
    if Path(name).suffix.lower() == ".nlp" or tokens.is_nlp(head):
        return _whole(tokens.read_nlp)
    return _whole(tokens.read_iwslt) if tokens.is_iwslt(head) else None


def is_json(head: str, name: str) -> bool:
    """Whether any other file is JSON, or else prose. What is neither is refused."""
    reader = formats.reader_for(name, [line for line in head.split("\n") if line.strip()])
    if reader not in (None, transcripts.read, json_rows.read) or name.lower().endswith(_MARKED_UP):
        raise DataError(f"{name}: its columns or markup would be read as speech; give text or JSON")
    return reader is json_rows.read


def read_json(lines: Lines, name: str, notes: Notes) -> Iterator[tuple[Example, str | None]]:
    """Each row, or all that a recogniser made of one recording, with the split that it names."""
    for value, source in json_rows.values(lines, name):
        # `predict` writes the marks beside the bare text.
        marked = [k for k in value if plain_name(k) == "punctuated"] if type(value) is dict else []
        punctuated = [value.pop(key) for key in marked]
        row = as_row(value, source, notes)
        key, group = (as_name(row.get(field), field, source) for field in ("id", "group"))
        if json_rows.is_result(value) and name.lower().endswith(".json"):
            key = key or file_id(name)
        texts = [*(punctuated or [row.get("text")]), *n_best(row.get("asr"), source)[:1]]
        text, *asr = [text for text in texts if text is not None] or [None]
        if type(text) is not str:
            raise DataError(f'{source}: expected a string under "text", or a recogniser\'s result')
        passage = Example(text, asr=tuple(asr), id=key, group=group, source=source)
        yield passage, split_of_key(row.get("split"), source)


def _whole(read: Callable[[Lines, str], str]) -> Reader:
    return lambda lines, name: iter([Example(read(lines, name), id=file_id(name), source=name)])
