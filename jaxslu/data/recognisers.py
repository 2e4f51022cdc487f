"""Reads what speech recognisers write."""

import re
from collections.abc import Container, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from jaxslu.data import formats
from jaxslu.data.files import expecting
from jaxslu.data.formats import json_rows, table, transcripts
from jaxslu.data.notes import Notes
from jaxslu.data.records import as_name, n_best, with_native_keys
from jaxslu.errors import DataError

# Whisper writes each result in several forms side by side. The fullest comes first.
_SUFFIXES = (".json", ".jsonl", ".tsv", ".csv", ".txt", ".trn", ".hyp", ".text")
_AUDIO = "wav|flac|mp3|mp4|m4a|aac|aiff?|ogg|opus|webm|sph"
_EXTENSIONS = re.compile(rf"(\.({_AUDIO}|jsonl?|txt|[ct]sv)){{1,3}}$", re.IGNORECASE)


class Recording(NamedTuple):
    """What a recogniser made of one recording."""

    id: str | None
    asr: tuple[str, ...]  # Best first.
    source: str
    simulated: bool = False
    is_doubtful: bool = False  # Whether `asr` is a row's "text", which may be the reference.


def name_parts(name: str) -> list[str]:
    """The folders of a recording's name, then its stem."""
    return _EXTENSIONS.sub("", name).replace("\\", "/").split("/")


def recording_key(name: str) -> str:
    """`audio/u1.wav`, `u1.wav.json` and `u1` all have the stem `u1`."""
    return name_parts(name)[-1] if _EXTENSIONS.search(name) else name


def read_recordings(
    path: str,
    known_ids: Container[str] = (),
    notes: Notes | None = None,
    said: transcripts.Said | None = None,
) -> list[Recording]:
    """Reads a file, folder or glob. `known_ids` and `said` tell Kaldi's ids from first words."""
    notes = notes or Notes()
    files = notes.find(path, lambda f: f.suffix.lower() in _SUFFIXES or f.name == "text")
    results: dict[tuple[str, ...], tuple[Path, list[Recording]]] = {}
    for file in sorted(files, key=lambda f: (*_SUFFIXES, f.suffix.lower()).index(f.suffix.lower())):
        is_one = recording_key(file.name) in known_ids
        found = list(_read_file(file, is_one, known_ids, notes, said))
        if (is_one or len(files) > 1) and all(recording.id is None for recording in found):
            asr = join_segments([list(segment.asr) for segment in found])
            found = [Recording(str(file), tuple(asr), str(file))]
        first, kept = results.setdefault(tuple(name_parts(str(file))), (file, found))
        if first != file and _letters(kept) != _letters(found):
            raise DataError(
                f"{file}: its words differ from those of {first.name} beside it; choose one "
                f"kind of file with a glob such as '{first.parent}/*{first.suffix}'"
            )
    return [recording for _, found in sorted(results.values()) for recording in found]


def _letters(recordings: list[Recording]) -> list[str]:
    return [c for recording in recordings for c in recording.asr[0].lower() if c.isalnum()]


def _read_file(
    file: Path, is_one: bool, known: Container[str], notes: Notes, said: transcripts.Said | None
) -> Iterator[Recording]:
    name, (head, lines), noted = str(file), formats.open_lines(file), len(notes.notes)
    reader = formats.reader_for(name, head) or transcripts.read
    if not head and reader is not transcripts.read:
        raise DataError(f"{name}: the file is empty; did the recogniser finish?")
    if reader is json_rows.read:
        rows = [(as_row(value, at, notes), at) for value, at in json_rows.values(lines, name)]
        if len(rows) == 1 and not rows[0][0].keys() & {"id", "file"}:
            rows[0][0]["file"] = name
    elif reader is table.read and (file.suffix.lower() == ".csv" or table.has_header(head, 1)):
        rows = list(table.records(lines, name, ("id", "file", "text", "asr"), notes))
    elif reader not in (transcripts.read, table.read):
        raise DataError(f"{name}: this is annotated data, and no recogniser's output")
    else:
        parsed = transcripts.parse(lines, name, known, said, may_have_ids=not is_one)
        rows = [({"id": key, "text": text}, source) for key, text, source in parsed]
    # Beside "asr", "text" is the reference.
    field = "asr" if any("asr" in row for row, _ in rows) else "text"
    for row, source in rows:
        key = as_name(row.get("id"), "id", source) or as_name(row.get("file"), "file", source)
        if row.get(field) is not None:
            asr = tuple(hypothesis.strip() for hypothesis in n_best(row[field], source))
            is_doubtful = field == "text" and len(rows) > 1 and len(notes.notes) > noted
            yield Recording(key, asr or ("",), source, row.get("simulated") is True, is_doubtful)
        elif key and field == "asr":
            notes.note(source, "a row without a hypothesis")
        else:
            raise DataError(f'{source}: found no hypothesis under "{field}"')


def as_row(value: Any, source: str, notes: Notes | None = None) -> dict[str, Any]:
    """A JSON object with native keys. What a recogniser heard is under "text" or "asr"."""
    if not json_rows.is_result(value):
        row = with_native_keys(value, source, notes, also="file")
        return {"text": row.get("text")} if "seek" in value else row  # A segment of Whisper's.
    row = with_native_keys(value, source, also="file")
    if "results" in value:
        with expecting("an Amazon Transcribe result", source):
            return {"asr": _amazon(value["results"])}
    if type(row.get("text")) is not str:
        with expecting("a Whisper result", source):
            texts = [segment["text"] for segment in value.get("segments") or row.get("text") or ()]
            # Whisper's own segments bring their spaces, and whisper.cpp may cut inside a word.
            glue = "" if any(text.startswith(" ") for text in texts) else " "
            row |= {"text": None, "asr": [glue.join(texts).strip()]}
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
