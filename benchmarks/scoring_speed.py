"""Time to score one document, by its length. It is made by joining those of a file.

python benchmarks/scoring_speed.py DOCUMENTS
"""

import random
import sys
import time

from jaxslu.data.documents import Document, read_documents
from jaxslu.data.documents.document import entity_of
from jaxslu.extraction.scores import ExtractionScorer
from jaxslu.text import Normaliser


def joined(documents):
    text, entities, relations = "", [], []
    for document in documents:
        shift, first = len(text), len(entities)
        relations += [
            r._replace(head=r.head + first, tail=r.tail + first) for r in document.relations
        ]
        for entity in document.entities:
            moved = (m._replace(start=m.start + shift, end=m.end + shift) for m in entity.mentions)
            entities.append(entity._replace(mentions=tuple(moved)))
        text += document.text + " "
    return Document(text, tuple(entities), tuple(relations))


def spoilt(document, rng):
    """One word in ten is misspelt, and one entity in three also takes some other's mention."""
    words = [word[::-1] if rng.random() < 0.1 else word for word in document.text.split(" ")]
    entities = [
        entity_of([*entity.mentions, rng.choice(document.entities).mentions[0]], entity.type)
        if rng.random() < 1 / 3
        else entity
        for entity in document.entities
    ]
    return document._replace(text=" ".join(words), entities=tuple(entities))


def main(path):
    documents = read_documents(path)
    for count in (1, 10, 100, 500):
        reference = joined(documents[:count])
        output, seconds = spoilt(reference, random.Random(0)), []
        for _ in range(3):
            start = time.process_time()
            ExtractionScorer(Normaliser()).mark(reference, output)
            seconds.append(time.process_time() - start)
        words, relations = len(reference.text.split()), len(reference.relations)
        print(f"{words:>8,} words {relations:>7,} relations {1000 * min(seconds):8.1f} ms")


if __name__ == "__main__":
    main(sys.argv[1])
