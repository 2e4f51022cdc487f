"""Gives documents the hypotheses of their recordings, as utterances get theirs."""

from jaxslu.data import attach
from jaxslu.data.corpus import Corpus
from jaxslu.data.documents.document import Document, check_length
from jaxslu.data.example import Example
from jaxslu.text import Normaliser

_SHARED = frozenset(Example._fields) & frozenset(Document._fields)


def as_corpus(documents: list[Document]) -> Corpus:
    """Each document as a row without labels, for the code that serves utterances."""
    corpus = Corpus()
    for document in documents:
        corpus.add(Example(**{name: getattr(document, name) for name in _SHARED}))
    return corpus


def with_hypotheses(
    documents: list[Document], asr: str, table_path: str | None, normaliser: Normaliser
) -> tuple[list[Document], attach.Outcome]:
    """One document for each recording at `asr`, and each other document as it was."""
    corpus, by_source = as_corpus(documents), {document.source: document for document in documents}
    outcome = attach.attach(corpus, asr, table_path, normaliser)
    for row in corpus.examples:
        check_length(max(row.asr, key=len, default=""), row.source)
    joined = [
        by_source[row.source]._replace(asr=row.asr, id=row.id, simulated=row.simulated)
        for row in corpus.examples
    ]
    return joined, outcome
