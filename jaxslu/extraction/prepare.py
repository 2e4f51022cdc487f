"""From a config to labelled training views, and to dev and test documents."""

import logging
from collections.abc import Callable
from typing import NamedTuple

from jaxslu.config import Config
from jaxslu.data.documents import Document, spoken
from jaxslu.data.reading import paused_gc
from jaxslu.extraction.hearing import Hearing
from jaxslu.extraction.rows import load_splits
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
def prepare(config: Config, known: list[Label]) -> Prepared:
    """`known` are a saved model's labels, which keep their numbers. The seed plays no part."""
    normaliser, is_spoken = Normaliser(config.data.language), config.extraction.form == "spoken"
    train, dev, test = load_splits(config.data)
    if is_spoken:  # Dev and test documents stay as they are, which is how `evaluate` gets them.
        train = [spoken(document, normaliser) for document in train]
    if config.asr.source == "simulated":
        train, dev = ([d._replace(asr=()) for d in own] for own in (train, dev))
    found = sorted({label for document in train for label in labels_of(document)})
    labels = {label: number for number, label in enumerate(dict.fromkeys([*known, *found]))}

    split: Callable = (lambda t: spoken_tokens(t, normaliser)) if is_spoken else written_tokens
    transcripts = [annotated(document, split(document.text), labels) for document in train]
    hypotheses = []
    robust = config.loss.weights.slot_asr > 0
    if robust or config.compare_baseline:
        hearing = Hearing(train, normaliser, config.asr)
        dev, test = hearing.heard(dev), hearing.heard(test)
        if robust:
            views = [hearing.views(d, labels, config.loss.pseudo_labels) for d in train]
            hypotheses = list(map(list, zip(*filter(None, views), strict=True)))
    prepared = Prepared(list(labels), transcripts, hypotheses, dev, test)
    _describe(train, prepared)
    return prepared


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
