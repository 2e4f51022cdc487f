"""What `convert` says about the rows that it read."""

import collections
import itertools
from collections.abc import Iterator

from jaxslu.data.attach import Outcome
from jaxslu.data.corpus import Corpus, Rows
from jaxslu.data.documents import Document
from jaxslu.data.holdout import group_of
from jaxslu.data.labels import alike
from jaxslu.data.notes import some
from jaxslu.data.split_names import SPLITS
from jaxslu.text import Normaliser, wer

_LABELS_SHOWN = 30


def describe(corpus: Rows, outcome: Outcome | None, normaliser: Normaliser) -> str:
    parts = {split: own for split in SPLITS if (own := corpus.select(split))}
    sizes = ", ".join(f"{split} {len(own):,}" for split, own in parts.items())
    count = f"{len(corpus.examples):,}" + (f" ({sizes})" if len(parts) > 1 else "")
    if isinstance(corpus, Corpus):
        lines = [("rows", count), *_labels(corpus), *_gaps(corpus)]
    else:
        lines = [("documents", count), *_sizes(corpus.examples), *_labels(corpus)]
    if outcome:
        lines += [
            ("joined by", outcome.method),
            ("rows without a recording", _counted([e.source for e in outcome.lonely])),
            ("recordings without a row", _counted([r.source for r in outcome.unused])),
        ]
    lines += _hypotheses(corpus, normaliser)
    if len(parts) > 1:
        groups = {split: [group_of(e, normaliser) for e in own] for split, own in parts.items()}
        for first, second in itertools.combinations(parts, 2):
            shared = sum(map(set(groups[first]).__contains__, groups[second]))
            lines.append((f"{second} rows also in {first}", f"{shared:,}"))
    lines += [("left out", note) for note in corpus.described_notes()]
    return "\n".join(f"{name}: {value}" for name, value in lines)


def _gaps(corpus: Corpus) -> Iterator[tuple[str, str]]:
    rows = corpus.examples
    for name, sources in {
        "no intent": [row.source for row in rows if row.intent is None],
        "not annotated with slots": [row.source for row in rows if row.slots is None],
        "no words": [row.source for row in rows if not row.text.strip()],
    }.items():
        if 0 < len(sources) < len(rows):
            yield name, _counted(sources)
    if values := {value for names in corpus.synonyms.values() for value in names}:
        yield "synonyms", f"{len(values):,}"


def _sizes(documents: list[Document]) -> Iterator[tuple[str, str]]:
    entities = [entity for document in documents for entity in document.entities]
    yield "mentions", f"{sum(len(entity.mentions) for entity in entities):,}"
    yield "entities", f"{len(entities):,}"
    yield "relations", f"{sum(len(document.relations) for document in documents):,}"


def _labels(corpus: Rows) -> Iterator[tuple[str, str]]:
    for name, labels in corpus.labels().items():
        counts = collections.Counter(labels)
        common = [f"{label} {count:,}" for label, count in counts.most_common()]
        yield name, f"{len(counts):,} ({some(common, _LABELS_SHOWN)})" if counts else "none"
        if found := alike(counts):
            yield f"{name} spelled almost alike", some(found)


def _hypotheses(corpus: Rows, normaliser: Normaliser) -> list[tuple[str, str]]:
    lines = []
    for name, simulated in ("hypotheses", False), ("simulated hypotheses", True):
        rows = [e for e in corpus.examples if e.asr and e.simulated == simulated]
        if rows:
            rate = wer(
                [normaliser.forms(row.text) for row in rows],
                [normaliser.forms(row.asr[0]) for row in rows],
            )
            total, empty = sum(len(row.asr) for row in rows), sum(not row.asr[0] for row in rows)
            text = f"{total:,} on {len(rows):,} rows, {empty:,} empty; WER of the first {rate:.1%}"
            lines.append((name, text))
    return lines or [("hypotheses", "none")]


def _counted(sources: list[str]) -> str:
    return f"{len(sources):,} ({some(sources)})" if sources else "0"
