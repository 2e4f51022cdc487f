"""Reads what speech recognisers write."""

import re
from collections.abc import Container, Iterator
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from jaxslu.data import formats
from jaxslu.data.corpus import Corpus
from jaxslu.data.files import expecting
from jaxslu.data.formats import json_rows, table, transcripts
from jaxslu.data.paths import find_files
from jaxslu.data.records import CheckLength, as_name, n_best, with_native_keys
from jaxslu.data.slots import check_length
from jaxslu.errors import DataError

_SUFFIXES = (".json", ".jsonl", ".txt", ".trn", ".hyp", ".csv", ".tsv")
_EXTENSIONS = re.compile(r"(\.(wav|flac|mp3|mp4|m4a|ogg|opus|webm|sph|json|txt))+$", re.IGNORECASE)


class Recording(NamedTuple):
    """What a recogniser made of one recording."""

    id: str | None
    asr: tuple[str, ...]  # Best first.
    source: str
    simulated: bool = False


def recording_key(name: str) -> str:
    """`audio/u1.wav`, `u1.wav.json` and `u1` all name the recording `u1`."""
    stem = _EXTENSIONS.sub("", name[-300:])
    return name if stem == name[-300:] else PureWindowsPath(stem).name


def read_recordings(
    path: str, known_ids: Container[str] = (), check: CheckLength = check_length
) -> list[Recording]:
    """Reads a file, folder or glob. `known_ids` help to tell Kaldi's ids from first words."""
    files, _ = find_files(
        path, lambda file: file.suffix.lower() in _SUFFIXES or file.name == "text"
    )
    # Whisper writes each result in several forms side by side, of which JSON is the fullest.
    in_json = {file.with_suffix("") for file in files if file.suffix.lower() == ".json"}
    files = [f for f in files if f.suffix.lower() == ".json" or f.with_suffix("") not in in_json]
    recordings = []
    for file in files:
        found = list(_read_file(file, known_ids, check))
        whole = len(files) > 1 or recording_key(file.name) in known_ids
        if whole and all(recording.id is None for recording in found):
            found = [_as_one(found, file, check)]
        recordings += found
    return recordings


def _as_one(segments: list[Recording], file: Path, check: CheckLength) -> Recording:
    asr = join_segments([list(segment.asr) for segment in segments])
    return Recording(file.name, n_best(asr, str(file), check), str(file))


def _read_file(file: Path, known_ids: Container[str], check: CheckLength) -> Iterator[Recording]:
    name, suffix = str(file), file.suffix.lower()
    head, lines = formats.open_lines(file)
    if suffix in (".json", ".jsonl") or (head and json_rows.looks_like(head)):
        if not head:
            raise DataError(f"{name}: the file is empty; did the recogniser finish?")
        rows = [(as_row(value, source), source) for value, source in json_rows.values(lines, name)]
        if len(rows) == 1 and not rows[0][0].keys() & {"id", "file"}:
            rows[0][0]["file"] = file.name
    elif suffix == ".csv" or table.has_header(head, fields=1 if suffix == ".tsv" else 2):
        cells = table.records(lines, name, ("id", "file", "text", "asr"), Corpus())
        rows = [({"text": "", **row}, source) for row, source in cells]
    else:
        parsed = transcripts.parse(lines, name, known_ids)
        rows = [({"id": key, "text": text}, source) for key, text, source in parsed]
    # Beside "asr", "text" is the reference.
    field = "asr" if any("asr" in row for row, _ in rows) else "text"
    for row, source in rows:
        if field == "text" and row.get(field) is None:
            raise DataError(f'{source}: found no hypothesis; expected "text" or "asr"')
        asr = tuple(hypothesis.strip() for hypothesis in n_best(row.get(field), source, check))
        key = as_name(row.get("id"), "id", source) or as_name(row.get("file"), "file", source)
        yield Recording(key, asr or ("",), source, row.get("simulated") is True)


def as_row(value: Any, source: str) -> dict[str, Any]:
    """A JSON object with native keys. What a recogniser heard is under "text" or "asr"."""
    row = with_native_keys(value, source)
    if "results" in value:
        with expecting("an Amazon Transcribe result", source):
            return {"asr": _amazon(value["results"])}
    if "text" not in row and "segments" in value:
        with expecting("a Whisper result", source):
            row["asr"] = join_segments([[segment["text"]] for segment in value["segments"]])
    return row


def _amazon(results: dict[str, Any]) -> list[str]:
    segments = [
        [alternative["transcript"] for alternative in segment["alternatives"]]
        for segment in results.get("segments", ())
    ]
    return join_segments(segments or [[part["transcript"]] for part in results["transcripts"]])


def join_segments(segments: list[list[str]]) -> list[str]:
    """The n-th hypothesis joins the n-th of each segment, or its best where it has fewer."""
    segments = [segment for segment in segments if segment]
    return [
        " ".join(filter(None, (s[rank if rank < len(s) else 0].strip() for s in segments)))
        for rank in range(max(map(len, segments), default=1))
    ]
