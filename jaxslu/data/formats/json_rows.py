"""JSON lines, or one JSON list: native, MASSIVE and SLURP rows, told apart by their keys."""

import itertools
import re
from collections.abc import Iterator
from typing import Any

from jaxslu.data.corpus import Corpus
from jaxslu.data.example import Example
from jaxslu.data.files import Lines, expecting, join_lines, parse_json
from jaxslu.data.formats import snips
from jaxslu.data.labels import fields_among, label, split_named
from jaxslu.data.records import NATIVE_KEYS, from_record, with_native_keys
from jaxslu.data.slots import in_order, make_slot, place_words
from jaxslu.errors import DataError


def looks_like(head: list[str]) -> bool:
    return re.match(r'\s*(\{\s*("|$)|\[\s*(\{|$))', head[0]) is not None


def values(lines: Lines, name: str) -> Iterator[tuple[Any, str]]:
    """Each object of the file with its source, whether it has a line or is in one document."""
    lines, head = iter(lines), []
    for number, line in lines:
        head.append((number, line))
        if line.strip():
            break
    first = head[-1][1].strip() if head else ""
    lines = itertools.chain(head, lines)
    if first.startswith("[") or (first.endswith(("{", "[", ",")) and first[-2:] != "},"):
        document = parse_json(join_lines(lines, name), name)
        if isinstance(document, list):
            yield from ((item, f"{name}:item {n}") for n, item in enumerate(document, 1))
        else:
            yield document, name
        return
    for number, line in lines:
        if line and not line.isspace():
            source = f"{name}:{number}"
            yield parse_json(line, source), source


def read(lines: Lines, name: str, corpus: Corpus) -> None:
    first, inline = len(corpus.examples), False
    for record, source in values(lines, name):
        if type(record) is not dict or not NATIVE_KEYS.issuperset(record):
            if isinstance(record, dict) and _read_foreign(record, source, corpus):
                continue
            record = _renamed(record, source, corpus)
        example = add_record(record, source, corpus)
        inline = inline or ("slots" not in record and bool(example.slots))
    if inline:
        corpus.complete_slots(first)


def add_record(record: dict[str, Any], source: str, corpus: Corpus) -> Example:
    """Adds a row that has native keys, with the split and the synonyms that it names."""
    example, split = from_record(record, source, corpus.lose), record.get("split")
    if split and not (split := split_named(str(split))):
        raise DataError(f"{source}: the split is {record['split']!r:.40}; write train, dev or test")
    corpus.add(example, split or None)
    if record.get("synonyms"):
        with expecting('synonyms like {"city": {"big apple": "new york"}}', source):
            for kind, names in record["synonyms"].items():
                corpus.add_synonyms(label(kind), {k: v.strip() for k, v in names.items()})
    return example


def _renamed(record: Any, source: str, corpus: Corpus) -> dict[str, Any]:
    native = with_native_keys(record, source)
    used = {key for field, key in fields_among(tuple(record)).items() if field in NATIVE_KEYS}
    for key in record:
        if key not in used and key not in NATIVE_KEYS:
            corpus.note(source, f"the key {key!r:.40}")
    return native


def _read_foreign(record: dict[str, Any], source: str, corpus: Corpus) -> bool:
    if "annot_utt" in record:
        with expecting("a MASSIVE row", source):
            _read_massive(record, source, corpus)
    elif "slurp_id" in record:
        with expecting("a SLURP row", source):
            _read_slurp(record, source, corpus)
    elif snips.looks_like(record):
        with expecting("a Snips data set", source):
            snips.read(record, source, corpus)
    elif "segments" in record or "results" in record:
        raise DataError(f"{source}: this is recogniser output; join it with `jaxslu convert --asr`")
    else:
        return False
    return True


def _read_massive(row: dict[str, Any], source: str, corpus: Corpus) -> None:
    record = {
        "id": row["id"],
        "text": row["annot_utt"],
        "intent": row["intent"],
        "domain": row.get("scenario"),
        "split": row.get("partition"),
    }
    add_record(record, source, corpus)
    corpus.complete_slots(len(corpus.examples) - 1)


def _read_slurp(row: dict[str, Any], source: str, corpus: Corpus) -> None:
    # Spans index the tokens, which in a few rows are other words than the sentence's.
    words = [token["surface"] for token in row["tokens"]]
    text, edges = place_words(words, row["sentence"], source)
    slots = []
    for entity in row["entities"]:
        first, last = min(map(int, entity["span"])), max(map(int, entity["span"]))
        if last - first + 1 != len(entity["span"]):
            corpus.lose(source, f"the slot {entity['type']!r} has a gap")
            continue
        slots.append(make_slot(text, edges[first][0], edges[last][1], entity["type"], None, source))
    record = {
        "id": row["slurp_id"],
        "text": text,
        "slots": None,
        "intent": row["scenario"] + "_" + row["action"],  # Some rows' "intent" is cut short.
        "domain": row["scenario"],
    }
    example = from_record(record, source)
    corpus.add(example._replace(slots=in_order(slots, source, corpus.lose)))
    corpus.recordings += [(str(example.id), r["file"].strip()) for r in row.get("recordings", ())]
