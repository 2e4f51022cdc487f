"""Training rows as compact id arrays: each transcript, then the hypotheses that differ from it."""

import collections
import dataclasses
import itertools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from jaxslu.asr.pseudo_labels import survivors, transfer_tags
from jaxslu.batches.ragged import offsets_of
from jaxslu.batches.words import require_short
from jaxslu.data import Example
from jaxslu.data.corpus import Synonyms
from jaxslu.data.vocabulary import UNKNOWN_TAG, Numbering
from jaxslu.text import Edges, Normaliser, Word, closed, word_range

CHUNK = 20_000  # Rows held as Python lists at a time.
CASED = 0.05  # The least share of transcripts with a capital, for a model to be shown any.

Hypotheses = Callable[[Example, list[str]], Sequence[list[str]]]


class Arrays(NamedTuple):
    # Sequence n is row n's transcript; the rows' differing hypotheses follow the last of those.
    words: Int[np.ndarray, " words"]
    tags: Int[np.ndarray, " words"]
    offsets: Int[np.ndarray, " sequences+1"]
    intents: Int[np.ndarray, " rows"]  # -1 where there is none.
    differing: Int[np.ndarray, " rows"]  # How many of the row's hypotheses are stored,
    equal: Int[np.ndarray, " rows"]  # how many repeat its transcript,
    heard: Int[np.ndarray, " rows"]  # and how many it has, empty ones included.


class Encoded(NamedTuple):
    arrays: Arrays
    words: list[str]
    intents: list[str]
    slot_types: list[str]
    intent_slots: dict[str, list[str]]  # Of the rows that have both kinds of label.
    awkward: list[str]  # Rows with a slot that has no word of its own, as "file:line".
    edges: dict[str, Any]  # As JSON.
    synonyms: Synonyms
    cased: bool  # Whether the words keep their capitals.
    folds: Int[np.ndarray, " rows"] | None = None  # Under cross-validation.

    def sequence(self, number: int) -> list[str]:
        start, stop = self.arrays.offsets[number : number + 2]
        return [self.words[word] for word in self.arrays.words[start:stop].tolist()]

    def uses(self, kept: Bool[np.ndarray, " rows"], hears: bool) -> Float[np.ndarray, " words"]:
        """How often an epoch of these rows shows each word."""
        arrays = self.arrays
        shares = np.repeat(hears * kept / np.maximum(arrays.heard, 1), arrays.differing)
        weights = np.repeat(np.append(kept, shares), np.diff(arrays.offsets))
        return np.bincount(arrays.words, weights, len(self.words))


def encode(
    examples: Sequence[Example],
    normaliser: Normaliser,
    hypotheses: Hypotheses,
    rule: str,
    cased: bool,
) -> Encoded:
    """Aligns each hypothesis once and labels it by `rule`. `cased` is of the encoder."""
    # A model that has hardly met capitals would only be misled by them.
    cased = cased and np.mean([row.text != row.text.lower() for row in examples]).item() >= CASED
    intents = sorted({row.intent for row in examples if row.intent is not None})
    slot_types = sorted({slot.type for row in examples for slot in row.slots or ()})
    begin = {name: 2 * at + 1 for at, name in enumerate(slot_types)}
    encoder = _Encoder(normaliser, hypotheses, rule, begin, cased)
    chunks = [encoder.chunk(examples[at : at + CHUNK]) for at in range(0, len(examples), CHUNK)]
    said, heard, tallies = zip(*chunks, strict=True)
    words, tags, lengths = map(np.concatenate, zip(*said, *heard, strict=True))
    differing, equal, total = np.concatenate(tallies).T.copy()

    number = {intent: at for at, intent in enumerate(intents)}
    labels = np.array([number.get(row.intent, -1) for row in examples], np.int32)  # type: ignore[arg-type]
    arrays = Arrays(words, tags, offsets_of(lengths), labels, differing, equal, total)
    names = list(encoder.numbers), intents, slot_types, _intent_slots(examples), encoder.awkward
    edges = Edges.learn(examples, normaliser, encoder.with_edges)
    return Encoded(arrays, *names, edges.to_json(), {}, cased)


def _intent_slots(examples: Sequence[Example]) -> dict[str, list[str]]:
    found: dict[str, set[str]] = collections.defaultdict(set)
    for row in examples:
        if row.intent is not None and row.slots is not None:
            found[row.intent].update([slot.type for slot in row.slots])
    return {intent: sorted(types) for intent, types in found.items()}


class _Sequences(NamedTuple):
    words: np.ndarray
    tags: np.ndarray
    lengths: np.ndarray


@dataclasses.dataclass
class _Encoder:
    normaliser: Normaliser
    hypotheses: Hypotheses
    rule: str
    begin: dict[str, int]  # Each slot type's first tag.
    cased: bool
    numbers: Numbering = dataclasses.field(default_factory=Numbering)
    awkward: list[str] = dataclasses.field(default_factory=list)
    with_edges: set[str] = dataclasses.field(default_factory=set)  # Types not always just words.

    def chunk(self, examples: Sequence[Example]) -> tuple[_Sequences, _Sequences, np.ndarray]:
        said, tallies = [], []
        heard: list[list[str]] = []
        tags: list[int] = []
        sources: list[int] = []
        for row in examples:
            words = self.normaliser.words(row.text)
            forms = [word.form for word in words]
            require_short(forms, row.source)
            variants, before = self.hypotheses(row, forms), len(heard)
            transcript, shown = self._in_case(row, variants) if self.cased else (forms, variants)
            for variant, own in zip(variants, shown, strict=True):
                if own and own != transcript:
                    require_short(variant, row.source)
                    sources += survivors(forms, variant, len(tags))
                    heard.append(own)
            tags += self._tags(row, words)
            said.append(transcript)
            tallies.append((len(heard) - before, shown.count(transcript), len(shown)))

        transcripts = self._sequences(said, np.array(tags, np.int32))
        owners = np.repeat(np.arange(len(heard)), np.fromiter(map(len, heard), int))
        labels = transfer_tags(transcripts.tags, np.array(sources, int), owners, self.rule)
        return transcripts, self._sequences(heard, labels), np.array(tallies, np.int32)

    def _in_case(
        self, row: Example, variants: Sequence[list[str]]
    ) -> tuple[list[str], Sequence[list[str]]]:
        """The transcript and its hypotheses as they were written. Simulated ones are lower-case,
        as many recognisers' are, so a model learns to do without capitals too."""
        forms, cased = self.normaliser.forms, self.normaliser.cased
        written = {tuple(forms(text)): cased(text) for text in reversed(row.asr)}
        return cased(row.text), [written.get(tuple(words), words) for words in variants]

    def _sequences(self, sequences: list[list[str]], tags: np.ndarray) -> _Sequences:
        numbers = map(self.numbers.__getitem__, itertools.chain.from_iterable(sequences))
        lengths = np.fromiter(map(len, sequences), np.int32)
        return _Sequences(np.fromiter(numbers, np.int32), tags, lengths)

    def _tags(self, row: Example, words: list[Word]) -> list[int]:
        if row.slots is None:
            return [UNKNOWN_TAG] * len(words)
        tags, taken = [0] * len(words), 0
        for slot in row.slots:
            start, end = word_range(words, slot.start, slot.end)
            if not taken <= start < end:  # Such as the two halves of one "1990".
                self.awkward.append(row.source)
                return [UNKNOWN_TAG] * len(words)
            if closed(row.text, words[start].start, words[end - 1].end) != slot[:2]:
                self.with_edges.add(slot.type)
            begin = self.begin[slot.type]
            tags[start:end] = [begin] + [begin + 1] * (end - start - 1)
            taken = end
        return tags
