"""CSV and TSV with a header row. Slots are inline brackets, or a column of tags."""

import csv
import itertools
import re
from collections.abc import Iterator
from typing import Any

from jaxslu.data.corpus import Corpus
from jaxslu.data.files import Lines
from jaxslu.data.formats.json_rows import add_record
from jaxslu.data.labels import fields_among, plain_name
from jaxslu.data.slots import from_tags
from jaxslu.errors import DataError

_SEPARATORS = "\t,;|"
_HEADER_WITHIN = 20  # Lines.
_MAX_COLUMNS = 1000
_N_BEST_COLUMN = re.compile(r"(?:asr|hyp|hypothesis)_?(\d{1,4})")
_COLUMNS = ("text", "intent", "slots", "asr", "id", "group", "domain", "split")


def has_header(head: list[str], fields: int) -> bool:
    """Whether one of the first lines names the text column, and this many fields in all."""
    found = _find_header(head[:_HEADER_WITHIN])
    return found is not None and len(fields_among(found[2])) >= fields


def read(lines: Lines, name: str, corpus: Corpus) -> None:
    first, inline = len(corpus.examples), False
    for record, source in records(lines, name, _COLUMNS, corpus):
        tags = record.pop("slots", "").split()
        if tags:
            text = record.get("text", "")
            _, slots = from_tags(text.split(), tags, source, text)
            record["slots"] = [slot._asdict() for slot in slots]
        example = add_record({"text": "", **record}, source, corpus)
        inline = inline or (not tags and bool(example.slots))
    if {example.text for example in corpus.examples[first:]} == {""}:
        raise DataError(f"{name}: the `text` column is missing or empty")
    if inline:
        corpus.complete_slots(first)


def records(
    lines: Lines, name: str, fields: tuple[str, ...], corpus: Corpus
) -> Iterator[tuple[dict[str, Any], str]]:
    """The filled cells of each row by field, with its source. Only `fields` are kept."""
    texts = [line for _, line in lines]
    found = _find_header(texts[:_HEADER_WITHIN])
    if found is None:
        raise DataError(
            f"{name}:1: found no header with a `text` column; put a row like text,intent on top "
            f"(of at most {_MAX_COLUMNS:,} columns)"
        )
    top, separator, header = found
    for number, line in enumerate(texts[:top], 1):
        if line.strip(_SEPARATORS + " "):
            corpus.note(f"{name}:{number}", "a line above the header")
    columns, n_best = _columns(header, fields, f"{name}:{top + 1}", corpus)
    needed = max((columns[field] for field in ("text", "intent") if field in columns), default=0)
    width = max(index for index, cell in enumerate(header) if cell) + 1
    for number, cells in _rows(texts, top + 1, separator, name):
        source = f"{name}:{number}"
        if not any(cells) or tuple(cells) == header:  # Concatenated files repeat the header.
            continue
        if len(cells) <= needed or any(cells[width:]):
            raise DataError(
                f"{source}: {len(cells)} cells in {texts[number - 1]!r:.40}, but the header has "
                f"{width}; separate cells by {separator!r}, and quote a cell that holds one"
            )
        cells += [""] * (width - len(cells))
        record: dict[str, Any] = {field: cells[i] for field, i in columns.items() if cells[i]}
        if hypotheses := [cells[index] for index in n_best if cells[index]]:
            record["asr"] = hypotheses
        yield record, source


def _find_header(lines: list[str]) -> tuple[int, str, tuple[str, ...]] | None:
    """The index, separator and cells of the line that names the most fields, text among them."""
    best, most = None, 0
    for (index, line), separator in itertools.product(enumerate(lines), _SEPARATORS):
        if line.count(separator) >= _MAX_COLUMNS:
            continue
        cells = tuple(cell.strip().strip('"').strip() for cell in line.split(separator))
        fields = fields_among(cells)
        # `what time is it,query` is a row of a table that has no header.
        others = [cell for cell in cells if cell and cell not in fields.values()]
        if len(fields) == 1 and others and (any(lines[:index]) or " " in "".join(others)):
            continue
        if ("text" in fields or "asr" in fields) and len(fields) > most:
            best, most = (index, separator, cells), len(fields)
    return best


def _columns(
    header: tuple[str, ...], fields: tuple[str, ...], source: str, corpus: Corpus
) -> tuple[dict[str, int], list[int]]:
    """The column of each field, and the columns of the n-best list in order."""
    names = [plain_name(cell) for cell in header]
    columns = {f: header.index(cell) for f, cell in fields_among(header).items() if f in fields}
    for index in columns.values():
        if names.count(names[index]) > 1:
            raise DataError(f"{source}: two columns are named {header[index]!r}; rename one")
    ranks = {i: int(m[1]) for i, name in enumerate(names) if (m := _N_BEST_COLUMN.fullmatch(name))}
    if "asr" in columns:
        ranks[columns.pop("asr")] = -1
    for index, cell in enumerate(header):
        if cell and index not in ranks and index not in columns.values():
            corpus.note(source, f"the column {cell!r:.40}")
    return columns, sorted(ranks, key=ranks.__getitem__)


def _rows(texts: list[str], skip: int, separator: str, name: str) -> list[tuple[int, list[str]]]:
    """The cells of each row after line `skip`, with the number of the line where it starts."""
    lines = (line.rstrip(" ") + "\n" for line in texts[skip:])
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    rows, number = [], skip + 1
    try:
        for cells in reader:
            rows.append((number, [cell.strip() for cell in cells]))
            number = skip + reader.line_num + 1
    except csv.Error as error:
        if separator != "\t":
            raise DataError(
                f"{name}:{number}: a quoted cell is broken ({error}); close it, "
                'and write a quote inside it as ""'
            ) from None
        # Spreadsheets quote TSV cells, but scripts do not: there a quote is plain text.
        numbered = enumerate(texts[skip:], skip + 1)
        return [(n, [cell.strip() for cell in line.split("\t")]) for n, line in numbered]
    return rows
