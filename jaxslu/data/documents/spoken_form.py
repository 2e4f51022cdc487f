"""A document as it would be read aloud: one case, numerals spelled out, punctuation kept."""

import logging

from jaxslu.data.documents.document import Document, Entity, entity_of
from jaxslu.text import Normaliser, read_marked, render, word_range

log = logging.getLogger(__name__)


def spoken(document: Document, normaliser: Normaliser) -> Document:
    """Each mention covers the words that it touches. One that has no words is left out."""
    marked = read_marked(document.text, normaliser)
    forms = marked.forms
    text = render(forms, marked.marks)
    starts, end = [], 0
    for form in forms:
        starts.append(text.index(form, end))
        end = starts[-1] + len(form)

    entities: list[Entity] = []
    numbers: dict[int, int] = {}
    for number, entity in enumerate(document.entities):
        mentions = []
        for mention in entity.mentions:
            first, stop = word_range(marked.words, mention.start, mention.end)
            if first < stop:
                end = starts[stop - 1] + len(forms[stop - 1])
                mentions.append(mention._replace(start=starts[first], end=end))
            else:
                value = document.text[mention.start : mention.end]
                log.warning(f"{document.source}: left out the mention {value!r}: nothing is said.")
        if mentions:
            numbers[number] = len(entities)
            entities.append(entity_of(mentions, entity.type, entity.class_))
    relations = (
        relation._replace(head=numbers[relation.head], tail=numbers[relation.tail])
        for relation in document.relations
        if relation.head in numbers and relation.tail in numbers
    )
    return document._replace(text=text, entities=tuple(entities), relations=tuple(relations))
