"""What a data path holds: rows, and what belongs to them as a whole."""

import dataclasses
import os
from collections.abc import Iterable, Iterator
from typing import Any

import orjson

from jaxslu.data.example import Example
from jaxslu.data.files import replacing
from jaxslu.data.labels import plain_name
from jaxslu.data.notes import Notes
from jaxslu.data.records import to_record
from jaxslu.data.slots import MAX_UTTERANCE
from jaxslu.data.split_names import select

Synonyms = dict[str, dict[str, str]]  # Slot type, then a value as typed, to the canonical value.

ANY_TYPE = ""  # While reading: synonyms that hold for every slot type, as Rasa's do.
MAX_WORDS = 1024  # In one utterance; a spoken request has about ten.
_LOOP = 400  # Characters past the transcript's length. As many words still fit any encoder.
_SYNONYMS_A_ROW = 1000


@dataclasses.dataclass
class Corpus(Notes):
    """Readers add to this, file by file."""

    examples: list[Example] = dataclasses.field(default_factory=list)
    splits: list[str | None] = dataclasses.field(default_factory=list)  # One for each example.
    synonyms: Synonyms = dataclasses.field(default_factory=dict)
    recordings: list[tuple[str, str]] = dataclasses.field(default_factory=list)  # Row id, file.
    # Each slot type, value and canonical value that a file has named, and where first.
    _claims: dict[tuple[str, str, str], str] = dataclasses.field(default_factory=dict)

    def add(self, example: Example, split: str | None = None) -> None:
        self.examples.append(example)
        self.splits.append(split)

    def add_synonym(self, slot_type: str, value: str, canonical: str, source: str) -> None:
        self._claims.setdefault((slot_type, value.strip(), canonical.strip()), source)

    def described_notes(self) -> list[str]:
        return [f"{what}: {some(sources)}" for what, sources in self.notes.items()]

    def by_split(self) -> dict[str, list[Example]]:
        """Rows that name no split count as training rows."""
        parts: dict[str, list[Example]] = {}
        for example, split in zip(self.examples, self.splits, strict=True):
            parts.setdefault(split or "train", []).append(example)
        return parts

    def keep(self, split: str) -> None:
        self.examples = select(self.examples, self.splits, split)
        self.splits = [None] * len(self.examples)

    def complete_slots(self, first: int) -> None:
        """Where a file marks slots inline, its rows without a mark have no slots."""
        self.examples[first:] = [
            example._replace(slots=()) if example.slots is None else example
            for example in self.examples[first:]
        ]

    def cut_loops(self) -> None:
        """A recogniser that loops must not cost a file its other rows, nor this row its errors."""
        for index, row in enumerate(self.examples):
            most = min(len(row.text) + _LOOP, MAX_UTTERANCE)
            if row.asr and max(map(len, row.asr)) > most:
                self.note(row.source, "the end of a hypothesis that runs far past its transcript")
                self.examples[index] = row._replace(asr=tuple(heard[:most] for heard in row.asr))

    def resolve(self) -> None:
        """Fills each slot's `resolved` from the synonyms, whatever its case and spacing."""
        if not (canonical := self._settle()):
            return
        for index, example in enumerate(self.examples):
            if example.slots:
                keys = [(s.type, plain_name(example.text[s.start : s.end])) for s in example.slots]
                slots = [
                    slot._replace(resolved=slot.resolved or canonical.get(key))
                    for slot, key in zip(example.slots, keys, strict=True)
                ]
                self.examples[index] = example._replace(slots=tuple(slots))

    def learn_synonyms(self, rows: Iterable[Example]) -> Synonyms:
        """The synonyms, with those that the slots of `rows` name for themselves."""
        for row in rows:
            for start, end, kind, resolved in row.slots or ():
                if resolved is not None:
                    self.add_synonym(kind, row.text[start:end], resolved, row.source)
        self._settle()
        return self.synonyms

    def _settle(self) -> dict[tuple[str, str], str]:
        """Sets `synonyms`. One that stands for two canonical values stands for neither."""
        rows = self.examples if self._claims else ()
        kinds = sorted({slot.type for row in rows for slot in row.slots or ()})
        meanings: dict[tuple[str, str], list[tuple[str, str, str]]] = {}
        for (kind, value, resolved), source in self._claims.items():
            for own in kinds if kind == ANY_TYPE else [kind]:
                meanings.setdefault((own, plain_name(value)), []).append((value, resolved, source))
        self.synonyms, canonical = {}, {}
        for key, claims in meanings.items():
            if len(names := {repr(resolved): source for _, resolved, source in claims}) > 1:
                what = f"the synonym {claims[0][0]!r}, which stands for {' and '.join(names)}"
                self.notes[what] = list(names.values())
            else:
                self.synonyms.setdefault(key[0], {}).update(claim[:2] for claim in claims)
                canonical[key] = claims[0][1]
        return canonical


def some(items: list[str], shown: int = 3) -> str:
    """The first few items, and how many more there are."""
    more = f" and {len(items) - shown:,} more" if len(items) > shown else ""
    return ", ".join(items[:shown]) + more


def write_examples(path: str | os.PathLike[str], examples: Iterable[Example]) -> None:
    """Writes native JSONL. A failure leaves an existing file as it was."""
    write_records(path, map(to_record, examples))


def write_corpus(path: str | os.PathLike[str], corpus: Corpus) -> None:
    """Like `write_examples`, but keeps the synonyms and each row's split."""
    write_records(path, _records(corpus))


def _records(corpus: Corpus) -> Iterator[dict[str, Any]]:
    # Synonyms ride on the first rows, so that every line is an utterance and none is too long.
    pairs = [(kind, *pair) for kind, values in corpus.synonyms.items() for pair in values.items()]
    step = max(_SYNONYMS_A_ROW, len(pairs) // max(len(corpus.examples), 1) + 1)
    for index, (example, split) in enumerate(zip(corpus.examples, corpus.splits, strict=True)):
        record = to_record(example)
        if split:
            record["split"] = split
        for kind, value, resolved in pairs[index * step : (index + 1) * step]:
            record.setdefault("synonyms", {}).setdefault(kind, {})[value] = resolved
        yield record


def write_records(path: str | os.PathLike[str], records: Iterable[dict[str, Any]]) -> None:
    with replacing(path) as stream:
        stream.writelines(orjson.dumps(r, option=orjson.OPT_APPEND_NEWLINE) for r in records)
