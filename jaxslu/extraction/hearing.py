"""A training document's hypotheses, under many kinds of punctuation."""

import itertools
from random import Random

from jaxslu.asr.policy import Hearing
from jaxslu.data.documents import Document
from jaxslu.extraction.spec import Label
from jaxslu.extraction.views import View, annotated, misheard, punctuated
from jaxslu.text import CONDITIONS, keep, read_marked, transfer_marks

# What automatic punctuation does at its worst: the chance that a mark is lost, and that a word
# gets one which it should not have.
MISSED, ADDED = 0.6, 0.04
UNPUNCTUATED = 0.2  # The share of hypotheses that get no marks at all.


def heard_views(
    document: Document, hearing: Hearing, labels: dict[Label, int], rule: str
) -> list[View]:
    """`asr.variants` views, or none for a document that has no hypotheses and gets none."""
    marked, *texts = (read_marked(t, hearing.normaliser) for t in (document.text, *document.asr))
    forms, said, views = marked.forms, annotated(document, marked.words, labels), []
    own_marks = {tuple(text.forms): text.marks for text in texts if any(text.marks)}
    heard = itertools.cycle(hearing.variants(document, forms))
    for words in itertools.islice(heard, hearing.asr.variants):
        marks = own_marks.get(tuple(words))
        if not marks or hearing.rng.random() < 0.5:  # A recogniser's own marks count for half.
            marks = _vary(transfer_marks(forms, marked.marks, words), hearing.rng)
        views.append(punctuated(misheard(said, words, rule), marks))
    return views


def _vary(marks: list[str], rng: Random) -> list[str]:
    """No marks, or those of one condition, spoilt half of the time as a predictor would."""
    if rng.random() < UNPUNCTUATED:
        return [""] * len(marks)
    condition = rng.choice(CONDITIONS)
    marks = [keep(mark, condition) for mark in marks]
    if rng.random() < 0.5:
        return marks
    severity, spurious = rng.random(), "." if condition == "period" else ".,"
    return [
        mark * (rng.random() >= severity * MISSED)
        if mark
        else rng.choice(spurious) * (rng.random() < severity * ADDED)
        for mark in marks
    ]
