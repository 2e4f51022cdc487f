"""From a config to labelled training views, and to dev and test documents."""

import logging
from collections.abc import Callable
from typing import NamedTuple

from ml_collections import ConfigDict

from jaxslu.config import loss_weights
from jaxslu.data.documents import Document, read_documents, spoken
from jaxslu.data.documents.joining import as_corpus
from jaxslu.data.holdout import hold_out
from jaxslu.data.reading import paused_gc
from jaxslu.data.split_names import SPLITS
from jaxslu.errors import DataError, UserError
from jaxslu.extraction.hearing import Hearing
from jaxslu.extraction.spec import Label
from jaxslu.extraction.tokens import spoken_tokens, written_tokens
from jaxslu.extraction.views import View, annotated, labels_of
from jaxslu.text import Normaliser

log = logging.getLogger(__name__)


class Prepared(NamedTuple):
    labels: list[Label]
    transcripts: list[View]
    hypotheses: list[list[View]]  # For each of `asr.variants`, a view of each document with any.
    dev: list[Document]
    test: list[Document]  # May be empty.


@paused_gc()
def prepare(config: ConfigDict, known: list[Label]) -> Prepared:
    """`known` are a saved model's labels, which keep their numbers. The seed plays no part."""
    normaliser, is_spoken = Normaliser(config.data.language), config.extraction.form == "spoken"
    train, dev, test = _splits(config.data, normaliser)
    if is_spoken:
        train, dev, test = ([spoken(d, normaliser) for d in own] for own in (train, dev, test))
    if config.asr.source == "simulated":
        train, dev = ([d._replace(asr=()) for d in own] for own in (train, dev))
    found = sorted({label for document in train for label in labels_of(document)})
    labels = {label: number for number, label in enumerate(dict.fromkeys([*known, *found]))}

    split: Callable = (lambda t: spoken_tokens(t, normaliser)) if is_spoken else written_tokens
    transcripts = [annotated(document, split(document.text), labels) for document in train]
    hypotheses = []
    robust = loss_weights(config)["slot_asr"] > 0
    if robust or config.compare_baseline:
        hearing = Hearing(train, normaliser, config.asr)
        dev, test = hearing.heard(dev), hearing.heard(test)
        if robust:
            views = [hearing.views(d, labels, config.loss.pseudo_labels) for d in train]
            hypotheses = list(map(list, zip(*filter(None, views), strict=True)))
    prepared = Prepared(list(labels), transcripts, hypotheses, dev, test)
    _describe(train, prepared)
    return prepared


def _splits(data: ConfigDict, normaliser: Normaliser) -> list[list[Document]]:
    if data.name or not data.train:
        raise UserError("extraction reads files of documents: pass --config.data.train=PATH")
    train, dev, test = (read_documents(data[split]) if data[split] else [] for split in SPLITS)
    if not dev:
        if len({d.group or d.text for d in train}) < 2:
            raise UserError("no dev documents can be held out of one; add some, or set data.dev")
        by_source = {document.source: document for document in train}
        parts = hold_out(as_corpus(train).examples, data.dev_share, normaliser)
        train, dev = ([by_source[row.source] for row in part] for part in parts)
        log.info("No data.dev: held out %d of %d training documents.", len(dev), len(by_source))
    for name, documents in ("training", train), ("dev", dev):
        if not any(document.entities for document in documents):
            raise DataError(
                f'{documents[0].source}: no {name} document has "entities"; see docs/extraction.md'
            )
    return [train, dev, test]


def _describe(train: list[Document], prepared: Prepared) -> None:
    heard = len(prepared.hypotheses[0]) if prepared.hypotheses else 0
    mentions = sum(len(entity.mentions) for document in train for entity in document.entities)
    relations = [relation for document in train for relation in document.relations]
    log.info(
        f"{len(train):,} training documents ({heard:,} with hypotheses), {len(prepared.dev):,} "
        f"dev, {len(prepared.test):,} test; {mentions:,} mentions, {len(relations):,} relations."
    )
    if lost := mentions - sum(len(view.mentions) for view in prepared.transcripts):
        log.warning(f"{lost:,} training mentions overlap a longer one, and are not learned.")
    if loops := sum(relation.head == relation.tail for relation in relations):
        log.warning(f"{loops:,} training relations join an entity to itself, and are not learned.")
