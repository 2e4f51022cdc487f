"""CoNLL: a word a line with its tag last, and an empty line after each sentence."""

import itertools
import re
from collections.abc import Iterator

from jaxslu.data.corpus import Corpus
from jaxslu.data.files import Lines
from jaxslu.data.records import from_record
from jaxslu.data.slots import from_tags, is_tag
from jaxslu.errors import DataError

# A word may start with `#` too, so `#key:value` counts only for the keys that are read.
_PROPERTY = re.compile(r"#(?: +|(?=(?:intent|text|id) *[=:]))([\w-]+)\s*[=:](.*)", re.IGNORECASE)
_KEYS = {"text": "text", "intent": "intent", "id": "id", "sent_id": "id", "domain": "domain"}


def looks_like(head: list[str]) -> bool:
    rows = [_cells(line) for line in head if not line.startswith("#")]
    tags = [row[-1] for row in rows if len(row) > 1 and is_tag(row[-1])]
    # `send an e-mail` ends in a tag too.
    return 2 * len(tags) > max(len(rows), 2) and any(t == "o" or t[0].isupper() for t in tags)


def read(lines: Lines, name: str, corpus: Corpus) -> None:
    sentences = list(_sentences(lines, name, corpus))
    # xSID and CoNLL-U number the words, in a column before them.
    numbered = all(
        len(cells) > 2 and cells[0].isdecimal() for _, _, rows in sentences for cells in rows
    )
    for source, properties, rows in sentences:
        words, tags = [cells[numbered] for cells in rows], [cells[-1] for cells in rows]
        text, slots = from_tags(words, tags, source, properties.get("text"))
        corpus.add(from_record({**properties, "text": text, "slots": slots}, source))


def _sentences(
    lines: Lines, name: str, corpus: Corpus
) -> Iterator[tuple[str, dict[str, str], list[list[str]]]]:
    """Each sentence's source, the properties in its comments, and the cells of its words."""
    properties: dict[str, str] = {}
    rows: list[list[str]] = []
    source, width = name, 0
    for number, line in itertools.chain(lines, [(0, "")]):
        line = line.strip()
        found = _PROPERTY.match(line)
        if rows and (found or not line):
            yield source, properties, rows
            properties, rows = {}, []
        cells = _cells(line)
        is_word = len(cells) > 1 and is_tag(cells[-1])
        if found:
            if (key := _KEYS.get(found[1].lower())) is None:
                corpus.note(f"{name}:{number}", f"the comment {found[1]!r:.40}")
            elif properties.setdefault(key, found[2].strip()) != found[2].strip():
                raise DataError(f"{name}:{number}: a second {key}, with no words since the first")
        elif not line or line.startswith("-DOCSTART-"):
            continue
        elif not is_word:
            if line[0] != "#" or (rows and line[1:2].strip()):  # Else a comment.
                raise DataError(
                    f"{name}:{number}: {line!r:.60} does not end in a tag: O, B-type or I-type"
                )
        elif len(cells) != (width := width or len(cells)):
            raise DataError(f"{name}:{number}: {len(cells)} columns, after lines of {width}")
        else:
            source = source if rows else f"{name}:{number}"
            rows.append(cells)


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in line.strip().split("\t")] if "\t" in line else line.split()
