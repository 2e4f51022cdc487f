"""JSON lines, or one JSON list: native, MASSIVE and SLURP rows, told apart by their keys."""

import itertools
import re
from collections.abc import Iterator
from typing import Any

from jaxslu.data.corpus import Corpus
from jaxslu.data.files import Lines, expecting, join_lines, parse_json
from jaxslu.data.formats import rasa_json, snips
from jaxslu.data.labels import label
from jaxslu.data.records import NATIVE_KEYS, from_record, with_native_keys
from jaxslu.data.slots import in_order, make_slot, place_words
from jaxslu.data.split_names import split_of_key
from jaxslu.errors import DataError

_OPENING = re.compile(r'\s*(\{\s*("|$)|\[\s*(\{|$|".*"\s*(,|\]\s*$)))')


def looks_like(head: list[str]) -> bool:
    """By the first line or, should that one be broken, by most of them."""
    return bool(_OPENING.match(head[0])) or 2 * sum(h[:2] == '{"' for h in head[1:]) >= len(head)


def is_document(head: list[str]) -> bool:
    """Whether lines that start so are one value. Otherwise each line is one."""
    first, second, *_ = (*(line.strip() for line in head), "", "")
    is_open = first.endswith(("{", "[", ",")) and first[-2:] != "},"
    if first.startswith("["):
        return bool(_OPENING.match(first)) and not (second and first.endswith("]"))
    return is_open and (first[-1] == "[" or second[:1] != "{")  # Else a row was cut short.


def is_result(value: Any) -> bool:
    """Whether this is what Whisper, whisper.cpp or Amazon Transcribe made of one recording."""
    return type(value) is dict and (
        "segments" in value or "results" in value or type(value.get("transcription")) is list
    )


def values(lines: Lines, name: str) -> Iterator[tuple[Any, str]]:
    """Each object of the file with its source, whether it has a line or is in one document."""
    ahead, lines = itertools.tee(lines)
    head = list(itertools.islice((line for _, line in ahead if line.strip()), 2))
    del ahead  # Or every line would be kept for it.
    if is_document(head):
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
    for record, source in values(lines, name):
        if type(record) is not dict or not NATIVE_KEYS.issuperset(record):
            if isinstance(record, dict) and _read_foreign(record, source, corpus):
                continue
            record = with_native_keys(record, source, corpus)
        add_record(record, source, corpus)


def add_record(record: dict[str, Any], source: str, corpus: Corpus) -> None:
    """Adds a row that has native keys, with the split and the synonyms that it names."""
    example, split = from_record(record, source, corpus), record.get("split")
    corpus.add(example, None if split is None else split_of_key(split, source))
    if example.slots and "slots" not in record:
        corpus.is_marked = True
    if record.get("synonyms"):
        with expecting('synonyms like {"city": {"big apple": "new york"}}', source):
            for kind, names in record["synonyms"].items():
                for value, canonical in names.items():
                    corpus.add_synonym(label(kind), value, canonical, source)


def _read_foreign(record: dict[str, Any], source: str, corpus: Corpus) -> bool:
    for fits, shape, read in [
        ("annot_utt" in record, "a MASSIVE row", _read_massive),
        ("slurp_id" in record, "a SLURP row", _read_slurp),
        (isinstance(record.get("intents"), dict), "a Snips data set", snips.read),
        ("rasa_nlu_data" in record, "Rasa's NLU JSON", rasa_json.read),
    ]:
        if fits:
            with expecting(shape, source):
                read(record, source, corpus)
            return True
    if is_result(record):
        raise DataError(f"{source}: this is recogniser output; join it with `jaxslu convert --asr`")
    return False


def _read_massive(row: dict[str, Any], source: str, corpus: Corpus) -> None:
    record = {"id": row["id"], "text": row["annot_utt"], "intent": row["intent"]}
    record |= {"domain": row.get("scenario"), "split": row.get("partition")}
    add_record(record, source, corpus)
    corpus.is_marked = True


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
    intent = row["scenario"] + "_" + row["action"]  # Some rows' "intent" is cut short.
    record = {"id": row["slurp_id"], "text": text, "intent": intent, "domain": row["scenario"]}
    corpus.add(example := from_record(record | {"slots": in_order(slots, source, corpus)}, source))
    corpus.recordings += [(str(example.id), r["file"].strip()) for r in row.get("recordings", ())]
