"""One system's answers to some rows, marked, and the sums that every score is made of."""

import dataclasses
import functools
import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from jaxslu.data.example import Row
from jaxslu.data.holdout import group_of
from jaxslu.tasks.bootstrap import Draws, resampled_sums
from jaxslu.tasks.reliability import Outcomes
from jaxslu.text import Normaliser, word_errors

WER = "wer"


class Answer(Protocol):
    @property
    def text(self) -> str:
        """What the system read: the row's own text, or a hypothesis of it."""


class Guess(NamedTuple):
    """One label that a system gave."""

    kind: str  # Such as "intent" or "slot".
    label: str
    is_right: bool
    confidence: float | None = None


class Mark(NamedTuple):
    """What one answer, or one stretch of a long answer, adds to the scores.

    Each score is one sum over another, so that any sample of marks can be scored. A score that no
    mark lists is left out, and so is one that would divide something by nothing.
    """

    ratios: Mapping[str, tuple[float, float]]
    wanted: Sequence[tuple[str, str]] = ()  # The kind and label of each thing to be found.
    given: Sequence[Guess] = ()


class Judged[R, A](NamedTuple):
    row: R
    answer: A
    marks: Sequence[Mark]


class LabelCounts(NamedTuple):
    wanted: int = 0
    given: int = 0
    hits: int = 0

    @property
    def f1(self) -> float:
        return 2 * self.hits / max(self.wanted + self.given, 1)


@dataclasses.dataclass(frozen=True)
class Tally[R: Row, A: Answer]:
    rows: Sequence[Judged[R, A]]
    normaliser: Normaliser

    @property
    def marks(self) -> Iterator[Mark]:
        return (mark for judged in self.rows for mark in judged.marks)

    @functools.cached_property
    def ratios(self) -> dict[str, float]:
        sums: dict[str, list[float]] = {}
        for mark in self.marks:
            for name, (above, below) in mark.ratios.items():
                own = sums.setdefault(name, [0, 0])
                own[0] += above
                own[1] += below
        return {name: float(a / (b or 1)) for name, (a, b) in sums.items() if b or not a}

    @functools.cached_property
    def errors(self) -> list[tuple[int, int]]:
        """For each row, the word errors in what was read, and the words that were said."""
        forms = self.normaliser.forms
        pairs = ((forms(row.text), forms(answer.text)) for row, answer, _ in self.rows)
        return [(word_errors(said, heard), len(said)) for said, heard in pairs]

    @property
    def wer(self) -> float:
        errors, words = map(sum, zip(*self.errors, strict=True))
        return errors / max(words, 1)

    @functools.cached_property
    def labels(self) -> dict[str, dict[str, LabelCounts]]:
        """By kind, each label that was wanted or given."""
        wanted = Counter(item for mark in self.marks for item in mark.wanted)
        given = Counter((g.kind, g.label) for mark in self.marks for g in mark.given)
        hits = Counter((g.kind, g.label) for mark in self.marks for g in mark.given if g.is_right)
        found: dict[str, dict[str, LabelCounts]] = {}
        for key in wanted + given:
            found.setdefault(key[0], {})[key[1]] = LabelCounts(wanted[key], given[key], hits[key])
        return found

    @functools.cached_property
    def outcomes(self) -> dict[str, Outcomes]:
        """For each kind of label that came with confidences."""
        pairs: dict[str, list[tuple[float | None, bool]]] = {}
        for guess in (guess for mark in self.marks for guess in mark.given):
            pairs.setdefault(guess.kind, []).append((guess.confidence, guess.is_right))
        return {kind: found for kind, own in pairs.items() if (found := Outcomes.of(own))}

    def samples(self, names: Sequence[str]) -> dict[str, Draws]:
        """Each of these ratios, or `WER`, on all the rows and then on each bootstrap sample."""
        counts, groups = [], []
        for number, (row, _, marks) in enumerate(self.rows):
            group = group_of(row, self.normaliser)
            for at, mark in enumerate(marks):
                errors = {WER: self.errors[number]} if WER in names and not at else {}
                counts.append([errors.get(name) or mark.ratios.get(name, (0, 0)) for name in names])
                groups.append((group, at))
        sums = resampled_sums(np.array(counts, float).reshape(len(counts), -1), groups)
        above, below = sums[:, 0::2], sums[:, 1::2]
        ratios = np.divide(above, below, out=np.zeros_like(above), where=below > 0)
        return dict(zip(names, ratios.T, strict=True))

    def only(self, kept: Sequence[bool]) -> "Tally[R, A]":
        return Tally(list(itertools.compress(self.rows, kept)), self.normaliser)
