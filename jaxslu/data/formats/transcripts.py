"""Lines of text: plain, Kaldi's `ID words`, or SCTK's trn, `words (ID)`."""

import re
from collections.abc import Callable, Container
from pathlib import Path

from jaxslu.data.corpus import Corpus
from jaxslu.data.files import Lines
from jaxslu.data.formats import json_rows
from jaxslu.errors import DataError

Said = Callable[[int, str], bool]  # Whether the transcript of the n-th row has this word.

SUFFIXES = ("", ".txt", ".text", ".trn", ".ref", ".hyp")
# CMU Sphinx adds a score to the id.
_TRN = re.compile(r"(?P<text>.*)(?<!\S)\((?P<id>[^()\s]+)(?: -?[\d.]+)?\)")
_KALDI = re.compile(r"(?P<id>\S+)(?P<text>.*)")
_KEYED = re.compile(r"(?P<id>[^\s:,;|]+)[:,;|](?!\d)(?P<text>.*)")
_ID_LIKE = re.compile(r"(?=.*[\d_])[\w./\\-]+")
_ALTERNATION = re.compile(r"\{([^{}/]*+)/[^{}]*+\}")


def read(lines: Lines, name: str, corpus: Corpus) -> None:
    for key, text, source in parse(lines, name):
        if key and _ALTERNATION.search(text):
            corpus.note(source, "all but the first choice of an alternation")
            words = _ALTERNATION.sub(r" \1 ", text).split()
            text = " ".join(word for word in words if word != "@")
        if key or text:
            json_rows.add_record({"id": key, "text": text}, source, corpus)


def parse(
    lines: Lines,
    name: str,
    known_ids: Container[str] = (),
    said: Said | None = None,
    may_have_ids: bool = True,
) -> list[tuple[str | None, str, str]]:
    """The id, text and source of each line. Empty lines stay only where there are no ids."""
    path = Path(name)
    rows: list[tuple[str | None, str, str]] = [(None, t.strip(), f"{name}:{n}") for n, t in lines]
    filled = [at for at, (_, line, _) in enumerate(rows) if line and not line.startswith(";;")]
    named = {".trn": _TRN, ".text": _KALDI}.get(path.suffix.lower() or f".{path.name}")
    for form in ([named] if named else [_TRN, _KEYED, _KALDI]) * may_have_ids:
        found = {at: match for at in filled if (match := form.fullmatch(rows[at][1]))}
        keys = {at: match["id"] for at, match in found.items()}
        if named or (2 * len(keys) > len(filled) and _are_ids(keys, name, known_ids, said)):
            if lacking := [rows[at][2] for at in filled if at not in found]:
                raise DataError(f"{lacking[0]}: the line has no id; write it as the others")
            rows = [(keys[at], found[at]["text"].strip(), rows[at][2]) for at in filled]
            break
    if columns := [source for _, text, source in rows if "\t" in text]:
        raise DataError(f"{columns[0]}: columns, but no header; put one like id<TAB>text on top")
    return rows


def has_columns(name: str, head: list[str]) -> bool:
    """Whether these lines hold more than speech: cells, or the ids of Kaldi or SCTK."""
    path, is_table = Path(name), len(head) > 1 and all("\t" in line.strip() for line in head)
    is_kaldi = "text" in (path.name, path.suffix[1:])
    is_kaldi = is_kaldi and all(_ID_LIKE.fullmatch(line.split()[0]) for line in head)
    return is_table or is_kaldi or path.suffix.lower() == ".trn"


def _are_ids(keys: dict[int, str], name: str, known: Container[str], said: Said | None) -> bool:
    """`2 teas` may be the recording 2, or an order. Only the rows that it joins can tell."""
    words = list(keys.values())
    most_known = 2 * sum(word in known for word in words) > len(words)
    if not most_known and (len(set(words)) < len(words) or not all(map(_ID_LIKE.fullmatch, words))):
        return False
    if said:
        return 2 * sum(said(at, word) for at, word in keys.items()) <= len(words)
    if most_known or Path(name).suffix.lower() in (".ref", ".hyp"):
        return True
    if len(words) > 1 and any(re.fullmatch(r"(?!0\d)\d[^_-]*", word) for word in words):
        raise DataError(
            f"{name}: {words[0]!r} and its like on each line may be ids or words; for ids, end the "
            "file's name in .text (Kaldi) or .trn; for words, put a line `text` on top and use .tsv"
        )
    return len(words) > 1
