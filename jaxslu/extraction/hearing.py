"""Hypotheses of documents, real or simulated, under many kinds of punctuation."""

import random
from collections.abc import Iterator, Sequence

from jaxslu.asr import nbest
from jaxslu.config import AsrConfig
from jaxslu.data.documents import Document
from jaxslu.extraction.spec import Label
from jaxslu.extraction.views import View, annotated, misheard, punctuated
from jaxslu.text import CONDITIONS, Marked, Normaliser, keep, read_marked, transfer, transfer_marks

SIMULATOR_SENTENCES = 100_000  # Enough for the simulator to learn a vocabulary.
# What automatic punctuation does at its worst: the chance that a mark is lost, and that a word
# gets one which it should not have.
MISSED, ADDED = 0.6, 0.04
UNPUNCTUATED = 0.2  # The share of hypotheses that get no marks at all.


class Hearing:
    """The error simulator, if documents need it, is set up on the training documents alone."""

    def __init__(self, train: Sequence[Document], normaliser: Normaliser, asr: AsrConfig) -> None:
        self.normaliser, self.asr, self.rng = normaliser, asr, random.Random(0)
        lacking = sum(not document.asr for document in train)
        self.simulator = None
        if lacking and (asr.source == "mixed" or lacking == len(train)):
            from jaxslu.asr.simulator import Simulator

            forms = normaliser.forms
            said = [own for d in train for own in _sentences(read_marked(d.text, normaliser))]
            self.simulator = Simulator(
                self.rng.sample(said, min(len(said), SIMULATOR_SENTENCES)),
                asr.wer,
                pairs=[(forms(d.text), forms(d.asr[0])) for d in train if _is_real(d)],
                language=normaliser.language,
            )

    def views(self, document: Document, labels: dict[Label, int], rule: str) -> list[View]:
        """`asr.variants` views, or none for a document that has no hypotheses and gets none."""
        marked = read_marked(document.text, self.normaliser)
        forms, said = marked.forms, annotated(document, marked.words, labels)
        texts = [read_marked(text, self.normaliser) for text in document.asr]
        own_marks = {tuple(text.forms): text.marks for text in texts if any(text.marks)}
        heard = nbest.choose(forms, [t.forms for t in texts], self.asr.choice, self.asr.variants)
        if not heard and self.simulator:
            heard = [self._simulate(marked) for _ in range(self.asr.variants)]
        views = []
        for number in range(self.asr.variants if heard else 0):
            words = heard[number % len(heard)]
            marks = own_marks.get(tuple(words))
            if not marks or self.rng.random() < 0.5:  # A recogniser's own marks count for half.
                marks = self._vary(transfer_marks(forms, marked.marks, words))
            views.append(punctuated(misheard(said, words, rule), marks))
        return views

    def heard(self, documents: list[Document]) -> list[Document]:
        """For scoring: if none has a hypothesis, each gets one, with periods and commas."""
        if not self.simulator or any(document.asr for document in documents):
            return documents
        texts = (read_marked(document.text, self.normaliser) for document in documents)
        heard = (transfer(marked, self._simulate(marked), "period_comma") for marked in texts)
        return [d._replace(asr=(t,), simulated=True) for d, t in zip(documents, heard, strict=True)]

    def _simulate(self, marked: Marked) -> list[str]:
        assert self.simulator
        return [w for own in _sentences(marked) for w in self.simulator.corrupt(own, self.rng)]

    def _vary(self, marks: list[str]) -> list[str]:
        """No marks, or those of one condition, spoilt half of the time as a predictor would."""
        rng = self.rng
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


def _is_real(document: Document) -> bool:
    return bool(document.asr) and not document.simulated


def _sentences(marked: Marked) -> Iterator[list[str]]:
    """The simulator makes some sentences harder than others, as speech does."""
    forms, start = marked.forms, 0
    for end, mark in enumerate(marked.marks, 1):
        if keep(mark, "period") or end == len(forms):
            yield forms[start:end]
            start = end
