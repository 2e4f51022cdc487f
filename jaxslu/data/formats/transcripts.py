"""Unlabelled lines of text: plain, Kaldi's `ID words`, or SCTK's trn, `words (ID)`."""

import re
from collections.abc import Container
from pathlib import Path

from jaxslu.data.corpus import Corpus
from jaxslu.data.files import Lines
from jaxslu.data.formats import json_rows
from jaxslu.errors import DataError

_TRN_ID = re.compile(r"(?:^|\s)\(([^()\s]+)(?: -?[\d.]+)?\)$")  # CMU Sphinx adds a score.
_ID_LIKE = re.compile(r"(?=.*\d)(?=[^\W\d]|.*[-_])[\w.-]+|0\d+")
_ALTERNATION = re.compile(r"\{([^{}/]*+)/[^{}]*+\}")


def read(lines: Lines, name: str, corpus: Corpus) -> None:
    first = len(corpus.examples)
    for key, text, source in parse(lines, name):
        if key and _ALTERNATION.search(text):
            corpus.note(source, "all but the first choice of an alternation")
            words = _ALTERNATION.sub(r" \1 ", text).split()
            text = " ".join(word for word in words if word != "@")
        if key or text:
            json_rows.add_record({"id": key, "text": text}, source, corpus)
    if any(example.slots for example in corpus.examples[first:]):
        corpus.complete_slots(first)


def parse(
    lines: Lines, name: str, known_ids: Container[str] = ()
) -> list[tuple[str | None, str, str]]:
    """The id, text and source of each line. Empty lines stay only where there are no ids."""
    suffix = Path(name).suffix.lower()
    if suffix in (".stm", ".ctm", ".srt", ".vtt"):
        raise DataError(f"{name}: timed {suffix} files are not read; use trn, Kaldi text or JSON")
    every = [(line.strip(), f"{name}:{number}") for number, line in lines]
    filled = [(line, source) for line, source in every if line and not line.startswith(";;")]
    endings = [_TRN_ID.search(line) for line, _ in filled]
    if suffix == ".trn" or 2 * len({found[1] for found in endings if found}) > len(filled):
        return [_trn(*row, found) for row, found in zip(filled, endings, strict=True)]
    firsts = [line.split(maxsplit=1)[0] for line, _ in filled]
    if Path(name).name == "text" or _are_ids(firsts, known_ids):
        return [
            (key, line[len(key) :].strip(), source)
            for key, (line, source) in zip(firsts, filled, strict=True)
        ]
    return [(None, line, source) for line, source in every]


def _trn(line: str, source: str, found: re.Match[str] | None) -> tuple[str, str, str]:
    if found is None:
        raise DataError(f"{source}: the line does not end in its id; write `words (id)`")
    return found[1], line[: found.start()].strip(), source


def _are_ids(words: list[str], known_ids: Container[str]) -> bool:
    if 2 * sum(word in known_ids for word in words) > len(words):
        return True
    return len(set(words)) > 1 and all(len(w) < 200 and _ID_LIKE.fullmatch(w) for w in words)
