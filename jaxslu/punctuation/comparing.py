"""A system's marks beside a reference's, whether or not its words are the reference's."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Int

from jaxslu.punctuation.labels import MARKS, NONE, Labels, labels_of
from jaxslu.text import Marked, keep, transfer_marks


class Output(NamedTuple):
    """What a system read, its words, and the mark that it gave each."""

    text: str
    forms: list[str]
    breaks: list[bool]
    marks: list[str]
    confidences: Sequence[float] = ()


class Compared(NamedTuple):
    """A pair of labels for each output word, then one for each mark that no output word took."""

    wanted: Labels
    given: Labels

    def confusions(self) -> Int[np.ndarray, "reference predicted"]:
        cells = np.bincount(self.wanted * len(MARKS) + self.given, minlength=len(MARKS) ** 2)
        return cells.reshape(len(MARKS), -1)


def compare(reference: Marked, output: Output) -> Compared:
    marks = [keep(mark, "restored") for mark in reference.marks]
    wanted = labels_of(transfer_marks(reference.forms, marks, output.forms, output.breaks))
    # Otherwise a system could score well by leaving words out.
    there, taken = (np.bincount(own, minlength=len(MARKS)) for own in (labels_of(marks), wanted))
    missed = np.repeat(np.arange(1, len(MARKS)), (there - taken)[1:])
    given = np.append(labels_of(output.marks), np.full(len(missed), NONE))
    return Compared(np.append(wanted, missed), given)
