"""What a punctuation model reads, and what it answers for each word."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from jaxtyping import Int

from jaxslu.text import keep

MARKS = ("", ",", ".", "?")  # By label.
NAMES = ("none", "comma", "period", "question")
NONE, COMMA, PERIOD, QUESTION = range(len(MARKS))

Labels = Int[np.ndarray, " words"]


class Stretch(NamedTuple):
    """Consecutive spoken words of one text."""

    forms: list[str]
    breaks: list[bool]  # Whether a mark may follow each.
    is_end: bool = True  # Otherwise the next stretch continues the text, and has a word.


class Settled(NamedTuple):
    labels: list[int]
    confidences: list[float]  # NaN from a model that has none.


class Labeller(Protocol):
    """Labels a stream of texts. How the stream is cut into stretches changes no label."""

    def feed(self, stretches: Sequence[Stretch]) -> Settled:
        """The labels of the next words that later ones can no longer change.

        Only the last stretch may leave its text open. A text's last word ends a sentence.
        """


def labels_of(marks: Iterable[str]) -> Labels:
    return np.array([MARKS.index(keep(mark, "restored")) for mark in marks], np.int8)
