"""What a data path holds: rows, and what belongs to them as a whole."""

import dataclasses
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import orjson

from jaxslu.data.example import Example
from jaxslu.data.files import replacing
from jaxslu.data.labels import plain_name
from jaxslu.data.records import to_record
from jaxslu.data.slots import refuse_loss

Synonyms = dict[str, dict[str, str]]  # Slot type, then a value as typed, to the canonical value.

ANY_TYPE = ""  # While reading: synonyms that hold for every slot type, as Rasa's do.
_SYNONYMS_A_ROW = 1000


@dataclasses.dataclass
class Corpus:
    """Readers add to this, file by file."""

    examples: list[Example] = dataclasses.field(default_factory=list)
    splits: list[str | None] = dataclasses.field(default_factory=list)  # One for each example.
    synonyms: Synonyms = dataclasses.field(default_factory=dict)
    recordings: list[tuple[str, str]] = dataclasses.field(default_factory=list)  # Row id, file.
    notes: dict[str, list[str]] = dataclasses.field(
        default_factory=dict
    )  # What was left out, where.
    lossy: bool = False  # Whether annotation that a row cannot hold is noted, or refused.

    def add(self, example: Example, split: str | None = None) -> None:
        self.examples.append(example)
        self.splits.append(split)

    def add_synonyms(self, slot_type: str, values: Mapping[str, str]) -> None:
        self.synonyms.setdefault(slot_type, {}).update(values)

    def note(self, source: str, what: str) -> None:
        """Records input that is no annotation and was passed over."""
        self.notes.setdefault(what, []).append(source)

    def lose(self, source: str, what: str) -> None:
        (self.note if self.lossy else refuse_loss)(source, what)

    def described_notes(self) -> list[str]:
        return [f"{what}: {some(sources)}" for what, sources in self.notes.items()]

    def by_split(self) -> dict[str, list[Example]]:
        """Rows that name no split count as training rows."""
        parts: dict[str, list[Example]] = {}
        for example, split in zip(self.examples, self.splits, strict=True):
            parts.setdefault(split or "train", []).append(example)
        return parts

    def keep(self, split: str) -> None:
        self.examples = self.by_split().get(split, [])
        self.splits = [None] * len(self.examples)

    def complete_slots(self, first: int) -> None:
        """Where a file marks slots inline, its rows without a mark have no slots."""
        self.examples[first:] = [
            example._replace(slots=()) if example.slots is None else example
            for example in self.examples[first:]
        ]

    def resolve(self) -> None:
        """Fills each slot's `resolved` from the synonyms, whatever its case and spacing."""
        if general := self.synonyms.pop(ANY_TYPE, None):
            for kind in sorted({s.type for example in self.examples for s in example.slots or ()}):
                self.synonyms[kind] = general | self.synonyms.get(kind, {})
        canonical = {
            (kind, plain_name(value)): resolved
            for kind, values in self.synonyms.items()
            for value, resolved in values.items()
        }
        for index, example in enumerate(self.examples if canonical else ()):
            if example.slots:
                keys = [(s.type, plain_name(example.text[s.start : s.end])) for s in example.slots]
                slots = [
                    slot._replace(resolved=slot.resolved or canonical.get(key))
                    for slot, key in zip(example.slots, keys, strict=True)
                ]
                self.examples[index] = example._replace(slots=tuple(slots))


def some(items: list[str], shown: int = 3) -> str:
    """The first few items, and how many more there are."""
    more = f" and {len(items) - shown:,} more" if len(items) > shown else ""
    return ", ".join(items[:shown]) + more


def write_examples(path: str | os.PathLike[str], examples: Iterable[Example]) -> None:
    """Writes native JSONL. A failure leaves an existing file as it was."""
    _write(path, map(to_record, examples))


def write_corpus(path: str | os.PathLike[str], corpus: Corpus) -> None:
    """Like `write_examples`, but keeps the synonyms and each row's split."""
    _write(path, _records(corpus))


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


def _write(path: str | os.PathLike[str], records: Iterable[dict[str, Any]]) -> None:
    with replacing(path) as stream:
        stream.writelines(orjson.dumps(r, option=orjson.OPT_APPEND_NEWLINE) for r in records)
