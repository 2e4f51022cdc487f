"""What a data path holds: rows, and what belongs to them as a whole."""

import abc
import dataclasses
import itertools
import os
from collections.abc import Callable, Container, Iterable, Iterator
from pathlib import Path
from typing import Any

from jaxslu.data.example import Example, Row
from jaxslu.data.files import write_records
from jaxslu.data.labels import alike, plain_name
from jaxslu.data.notes import Notes, logger
from jaxslu.data.records import to_record
from jaxslu.data.slots import MAX_UTTERANCE
from jaxslu.data.split_names import select, splits_by_name, strictest, without_split

Synonyms = dict[str, dict[str, str]]  # Slot type, then a value as typed, to the canonical value.

ANY_TYPE = ""  # While reading: synonyms that hold for every slot type, as Rasa's do.
_LOOP = 400  # Characters past the transcript's length. As many words still fit any encoder.
_SYNONYMS_A_ROW = 1000


@dataclasses.dataclass
class Rows[R: Row](Notes, abc.ABC):
    """Utterances, texts or documents. Readers add to this, file by file."""

    examples: list[R] = dataclasses.field(default_factory=list)
    splits: list[str | None] = dataclasses.field(default_factory=list)  # One for each example.
    recordings: list[tuple[str, str]] = dataclasses.field(default_factory=list)  # Row id, file.

    def add(self, example: R, split: str | None = None) -> None:
        self.examples.append(example)
        self.splits.append(split)

    def add_files(
        self, path: str, files: Iterable[Path], read: Callable, apart: Container[object]
    ) -> None:
        """The rows that `path` asks for. `read(file, self)` adds one file's."""
        for file, named in splits_by_name(path, files, apart).items():
            first = len(self.splits)
            read(file, self)
            strict = {own: strictest(own, named) for own in set(self.splits[first:])}
            self.splits[first:] = map(strict.get, self.splits[first:])
        if wanted := without_split(path)[1]:
            self.examples = self.select(wanted)
            self.splits = [None] * len(self.examples)

    def select(self, split: str) -> list[R]:
        return select(self.examples, self.splits, split)

    def log_notes(self) -> None:
        super().log_notes()
        for names in itertools.chain(*map(alike, self.labels().values())):
            logger.warning("%s are spelled almost alike, but are different labels.", names)

    @abc.abstractmethod
    def labels(self) -> dict[str, Iterable[str]]:
        """Each use of a label, by what the labels are."""

    @abc.abstractmethod
    def limit_hypotheses(self) -> None: ...

    @abc.abstractmethod
    def records(self) -> Iterator[dict[str, Any]]:
        """Each row in the native format."""


@dataclasses.dataclass
class Corpus(Rows[Example]):
    synonyms: Synonyms = dataclasses.field(default_factory=dict)
    is_marked: bool = False  # Whether the file being read has had an inline slot.
    # Each slot type, value and canonical value that a file has named, and where first.
    _claims: dict[tuple[str, str, str], str] = dataclasses.field(default_factory=dict)

    def add_synonym(self, slot_type: str, value: str, canonical: str, source: str) -> None:
        self._claims.setdefault((slot_type, value.strip(), canonical.strip()), source)

    def labels(self) -> dict[str, Iterable[str]]:
        return {
            "intents": (row.intent for row in self.examples if row.intent),
            "slot types": (slot.type for row in self.examples for slot in row.slots or ()),
        }

    def records(self) -> Iterator[dict[str, Any]]:
        # Synonyms ride on the first rows, so that every line is an utterance and none is too long.
        pairs = [(kind, *pair) for kind, own in self.synonyms.items() for pair in own.items()]
        step = max(_SYNONYMS_A_ROW, len(pairs) // max(len(self.examples), 1) + 1)
        for index, record in enumerate(map(to_record, self.examples)):
            for kind, value, resolved in pairs[index * step : (index + 1) * step]:
                record.setdefault("synonyms", {}).setdefault(kind, {})[value] = resolved
            yield record

    def complete_slots(self, first: int) -> None:
        """Where a file marks slots inline, its rows without a mark have no slots."""
        if self.is_marked:
            rows = self.examples[first:]
            self.examples[first:] = [r._replace(slots=()) if r.slots is None else r for r in rows]
        self.is_marked = False

    def limit_hypotheses(self) -> None:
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


def write_examples(path: str | os.PathLike[str], examples: Iterable[Example]) -> None:
    """Writes native JSONL. A failure leaves an existing file as it was."""
    write_records(path, map(to_record, examples))


def write_corpus(path: str | os.PathLike[str], corpus: Rows) -> None:
    """Like `write_examples`, but keeps the synonyms and each row's split."""
    pairs = zip(corpus.records(), corpus.splits, strict=True)
    write_records(path, (record | {"split": split} if split else record for record, split in pairs))
