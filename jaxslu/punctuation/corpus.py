"""Training texts as arrays of words and marks."""

import logging
from typing import NamedTuple

import numpy as np
from jaxtyping import Int

from jaxslu.asr.policy import Hearing
from jaxslu.data import Example
from jaxslu.data.splits import Parts
from jaxslu.data.vocabulary import Numbering
from jaxslu.errors import DataError, UserError
from jaxslu.punctuation.labels import MARKS, Labels, labels_of
from jaxslu.text import keep, read_marked, transfer_marks

log = logging.getLogger(__name__)


class Corpus(NamedTuple):
    """The training texts end to end; then, if errors are wanted, all of them again as heard."""

    words: list[str]
    numbers: Int[np.ndarray, " words"]
    labels: Labels
    said: int  # Where the second half starts.


def encode(parts: Parts[Example], hearing: Hearing) -> Corpus:
    normaliser, numbering = hearing.normaliser, Numbering()
    said, heard = [], []
    for row in parts.train:
        marked = read_marked(row.text, normaliser)
        forms, marks = marked.forms, [mark and keep(mark, "restored") for mark in marked.marks]
        said.append((forms, marks))
        for span, words in hearing.stretches(row, marked) if hearing.wanted else ():
            heard.append((words, transfer_marks(forms[span], marks[span], words)))
    if not any(any(marks) for _, marks in said):
        source = parts.train[0].source
        raise DataError(f"{source}: found no commas, periods or question marks to learn from")
    if not any(labels_of(read_marked(row.text, normaliser).marks).any() for row in parts.dev):
        raise UserError("the dev text has no marks to choose a model by; set data.dev to another")

    numbers = np.fromiter(
        (numbering[word] for words, _ in said + heard for word in words), np.int32
    )
    labels = labels_of(mark for _, marks in said + heard for mark in marks)
    length = sum(len(words) for words, _ in said)
    _, commas, periods, questions = np.bincount(labels[:length], minlength=len(MARKS))
    log.info(
        f"{length:,} training words, with {commas:,} commas, {periods:,} periods and "
        f"{questions:,} question marks."
    )
    return Corpus(list(numbering), numbers, labels, length)
