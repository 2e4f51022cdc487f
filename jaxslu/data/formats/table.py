"""CSV and TSV with a header row. Slots are inline brackets, or a column of tags."""

import csv
import itertools
import re
from collections.abc import Callable, Iterator
from typing import Any

from jaxslu.data.corpus import Corpus
from jaxslu.data.files import Lines
from jaxslu.data.formats.json_rows import add_record
from jaxslu.data.formats.pandas_cells import as_list
from jaxslu.data.labels import fields_among, plain_name
from jaxslu.data.notes import Notes
from jaxslu.data.slots import from_tags
from jaxslu.errors import DataError

_SEPARATORS = "\t,;|"
_HEADER_WITHIN = 20  # Lines.
_MAX_COLUMNS = 1000
_N_BEST_COLUMN = re.compile(r"(?:asr|hyp|hypothesis)_?(\d{1,4})")
_COLUMNS = ("text", "intent", "slots", "asr", "id", "group", "domain", "split")


def has_header(head: list[str], fields: int = 2) -> bool:
    """Whether one of the first lines names the text column, and this many fields in all."""
    found = _find_header(head[:_HEADER_WITHIN])
    return found is not None and len(fields_among(found[2])) >= fields


def read(lines: Lines, name: str, corpus: Corpus) -> None:
    first = len(corpus.examples)
    for record, source in records(lines, name, _COLUMNS, corpus):
        cell, text = record.pop("slots", ""), record.get("text", "")
        if tags := as_list(cell, source) or cell.strip("[]").split():
            _, record["slots"] = from_tags(text.split(), tags, source, text)
        if as_list(record.get("intent", ""), source) is not None:
            raise DataError(f"{source}: the intent is a list; join several intents by #")
        add_record({"text": ""} | record, source, corpus)
    if {example.text for example in corpus.examples[first:]} == {""}:
        raise DataError(f"{name}: the `text` column is missing or empty")


def records(
    lines: Lines, name: str, fields: tuple[str, ...], notes: Notes
) -> Iterator[tuple[dict[str, Any], str]]:
    """The cells of each row by field, with its source. Only `fields` are kept."""
    rows, record = parse(lines, name, fields, notes)
    return ((record(cells, source), source) for cells, source in rows)


def parse(
    lines: Lines, name: str, fields: tuple[str, ...], notes: Notes
) -> tuple[list[tuple[list[str], str]], Callable[[list[str], str], dict[str, Any]]]:
    """Each row's cells and source; and what makes a record of one row, or refuses it."""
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
            notes.note(f"{name}:{number}", "a line above the header")
    columns, n_best = _columns(header, fields, f"{name}:{top + 1}", notes)
    needed = max((columns[field] for field in ("text", "intent") if field in columns), default=0)
    width = max(index for index, cell in enumerate(header) if cell) + 1

    def record(cells: list[str], source: str) -> dict[str, Any]:
        if len(cells) <= needed or any(cells[width:]):
            raise DataError(
                f"{source}: {len(cells)} cells in {separator.join(cells)!r:.40}, but the header "
                f"has {width}; separate cells by {separator!r}, and quote a cell that holds one"
            )
        cells += [""] * (width - len(cells))
        row: dict[str, Any] = {f: cells[i] for f, i in columns.items() if cells[i] or f == "text"}
        if n_best:
            lists = [(cells[index], as_list(cells[index], source)) for index in n_best]
            row["asr"] = [
                h for cell, own in lists if cell for h in ([cell] if own is None else own)
            ]
        return row

    rows = []
    for number, cells in _rows(texts, top, separator, name):
        if width > 1 and tuple(cells) == header:  # Files get concatenated.
            notes.note(f"{name}:{number}", "a repeat of the header")
        elif any(cells):
            rows.append((cells, f"{name}:{number}"))
    return rows, record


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
        above = (sum(map(bool, own.split(separator))) > len(others) for own in lines[:index])
        if len(fields) == 1 and others and (" " in "".join(others) or any(above)):
            continue
        if ("text" in fields or "asr" in fields) and len(fields) > most:
            best, most = (index, separator, cells), len(fields)
    return best


def _columns(
    header: tuple[str, ...], fields: tuple[str, ...], source: str, notes: Notes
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
        if any(header[index:]) and index not in ranks and index not in columns.values():
            notes.note(source, f"the column {cell or index + 1!r:.40}")
    return columns, sorted(ranks, key=ranks.__getitem__)


def _rows(texts: list[str], top: int, separator: str, name: str) -> list[tuple[int, list[str]]]:
    """The cells of each row below the header, with the number of the line where it starts."""
    lines = (line.rstrip(" ") + "\n" for line in texts[top + 1 :])
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    rows, number = [], top + 2
    # Spreadsheets quote TSV cells, but scripts do not: there a quote is plain text.
    may_be_bare = separator == "\t" and not name.lower().endswith(".csv")
    try:
        for cells in reader:
            rows.append((number, [cell.strip() for cell in cells]))
            number = top + reader.line_num + 2
        # Quotes may pair up by chance across lines that are each a whole row.
        spanning = may_be_bare and len(rows) < len(texts) - top - 1
        if not spanning or len({line.count("\t") for line in texts[top:] if line}) > 1:
            return rows
    except csv.Error as error:
        if not may_be_bare:
            raise DataError(
                f"{name}:{number}: a quoted cell is broken ({error}); close it, "
                'and write a quote inside it as ""'
            ) from None
    numbered = enumerate(texts[top + 1 :], top + 2)
    return [(n, [cell.strip() for cell in line.split("\t")]) for n, line in numbered]
