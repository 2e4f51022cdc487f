"""Training documents as labelled views: as they were written down, and as they were heard."""

import logging
from typing import NamedTuple

from jaxslu.asr.policy import Hearing
from jaxslu.data.documents import Document
from jaxslu.data.documents.spoken_form import spoken
from jaxslu.extraction.hearing import heard_views
from jaxslu.extraction.spec import Label
from jaxslu.extraction.tokens import spoken_tokens, written_tokens
from jaxslu.extraction.views import View, annotated, labels_of

log = logging.getLogger(__name__)


class Corpus(NamedTuple):
    labels: list[Label]
    transcripts: list[View]
    hypotheses: list[list[View]]  # For each of `asr.variants`, a view of each document with any.


def encode(
    train: list[Document], hearing: Hearing, known: list[Label], is_spoken: bool, rule: str
) -> Corpus:
    """`known` are a saved model's labels, which keep their numbers."""
    normaliser = hearing.normaliser
    if is_spoken:  # Dev and test documents stay as they are, which is how `evaluate` gets them.
        train = [spoken(document, normaliser) for document in train]
    found = sorted({label for document in train for label in labels_of(document)})
    labels = {label: number for number, label in enumerate(dict.fromkeys([*known, *found]))}
    tokens = (
        spoken_tokens(d.text, normaliser) if is_spoken else written_tokens(d.text) for d in train
    )
    said = [annotated(*pair, labels) for pair in zip(train, tokens, strict=True)]
    heard = [heard_views(document, hearing, labels, rule) for document in train if hearing.wanted]

    mentions = sum(len(entity.mentions) for document in train for entity in document.entities)
    relations = [relation for document in train for relation in document.relations]
    log.info(f"{mentions:,} mentions, {len(relations):,} relations.")
    if lost := mentions - sum(len(view.mentions) for view in said):
        log.warning(f"{lost:,} training mentions overlap a longer one, and are not learned.")
    if loops := sum(relation.head == relation.tail for relation in relations):
        log.warning(f"{loops:,} training relations join an entity to itself, and are not learned.")
    return Corpus(list(labels), said, list(map(list, zip(*filter(None, heard), strict=True))))
