"""Texts from files that say where each begins and ends: JSON, and a token a line."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from jaxslu.data.example import Example
from jaxslu.data.files import Lines
from jaxslu.data.formats import json_rows
from jaxslu.data.labels import plain_name
from jaxslu.data.passages import tokens
from jaxslu.data.recognisers import as_row, recording_key
from jaxslu.data.records import as_name
from jaxslu.errors import DataError

Reader = Callable[[Lines, str], Iterator[Example]]

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_SUFFIXES = (*_JSON_SUFFIXES, ".txt", ".md", ".nlp", ".tsv", "")
_NOT_PROSE = (".csv", ".tsv", ".srt", ".vtt")


def is_text_file(path: Path) -> bool:
    """Whether a file that was found in a folder is meant to be read."""
    is_notice = path.stem.lower() in ("readme", "license", "licence", "notice")
    return path.suffix.lower() in _SUFFIXES and not is_notice


def file_id(name: str) -> str:
    """`calls/q3.nlp` and `q3.wav.json` both hold the text `q3`."""
    return recording_key(Path(name).stem)


def reader_for(head: str, name: str) -> Reader | None:
    """By a file's name and first characters. None for plain text."""
    suffix = Path(name).suffix.lower()
    if not head.strip():
        return None
    if suffix in _JSON_SUFFIXES or json_rows.looks_like([head]):
        return _json
    if suffix == ".nlp" or tokens.is_nlp(head):
        return _whole(tokens.read_nlp)
    if tokens.is_iwslt(head):
        return _whole(tokens.read_iwslt)
    if suffix in _NOT_PROSE:
        raise DataError(f"{name}: times and columns would be read as speech; give text or JSON")
    return None


def _whole(read: Callable[[Lines, str], str]) -> Reader:
    return lambda lines, name: iter([Example(read(lines, name), id=file_id(name), source=name)])


def _json(lines: Lines, name: str) -> Iterator[Example]:
    for value, source in json_rows.values(lines, name):
        row = as_row(value, source)
        key = as_name(row.get("id"), "id", source)
        if "segments" in value or "results" in value:  # A recogniser's file of one recording.
            key = key or (file_id(name) if Path(name).suffix.lower() == ".json" else None)
        heard = row.get("asr") or []
        best = heard[:1] if type(heard) is list else [heard]
        punctuated = [text for field, text in value.items() if plain_name(field) == "punctuated"]
        text, *asr = _texts([*(punctuated or [row.get("text")]), *best], source)
        yield Example(text, asr=tuple(asr), id=key, source=source)


def _texts(values: list[Any], source: str) -> list[str]:
    texts = [value for value in values if value is not None]
    if not texts or any(type(text) is not str for text in texts):
        raise DataError(
            f'{source}: expected a string under "text", or a result of Whisper or Amazon Transcribe'
        )
    return texts
