"""What `convert` says about the rows that it read."""

import collections
import itertools
from collections.abc import Iterable

from jaxslu.data.attach import Outcome
from jaxslu.data.corpus import Corpus, some
from jaxslu.data.documents import Document
from jaxslu.data.documents.joining import as_corpus
from jaxslu.data.holdout import group_of
from jaxslu.data.labels import alike
from jaxslu.data.split_names import SPLITS
from jaxslu.text import Normaliser, wer

_LABELS_SHOWN = 30


def describe(corpus: Corpus, outcome: Outcome | None, normaliser: Normaliser) -> str:
    examples, parts = corpus.examples, corpus.by_split()
    splits = [split for split in SPLITS if split in parts]
    sizes = ", ".join(f"{split} {len(parts[split]):,}" for split in splits)
    lines = [("rows", f"{len(examples):,}" + (f" ({sizes})" if len(splits) > 1 else ""))]
    lines += _labels("intents", (example.intent for example in examples if example.intent))
    lines += _labels("slot types", (s.type for example in examples for s in example.slots or ()))
    for name, sources in {
        "no intent": [example.source for example in examples if example.intent is None],
        "not annotated with slots": [
            example.source for example in examples if example.slots is None
        ],
        "no words": [example.source for example in examples if not example.text.strip()],
    }.items():
        if 0 < len(sources) < len(examples):
            lines.append((name, _counted(sources)))
    if corpus.synonyms:
        values = {value for names in corpus.synonyms.values() for value in names}
        lines.append(("synonyms", f"{len(values):,}"))
    lines += _joined(outcome) + _hypotheses(corpus, normaliser)
    if len(splits) > 1:
        groups = {split: [group_of(e, normaliser) for e in parts[split]] for split in splits}
        for first, second in itertools.combinations(splits, 2):
            known = set(groups[first])
            shared = sum(group in known for group in groups[second])
            lines.append((f"{second} rows also in {first}", f"{shared:,}"))
    lines += [("left out", note) for note in corpus.described_notes()]
    return _render(lines)


def describe_documents(
    documents: list[Document], outcome: Outcome | None, normaliser: Normaliser
) -> str:
    entities = [entity for document in documents for entity in document.entities]
    relations = [relation for document in documents for relation in document.relations]
    lines = [
        ("documents", f"{len(documents):,}"),
        ("mentions", f"{sum(len(entity.mentions) for entity in entities):,}"),
        ("entities", f"{len(entities):,}"),
        ("relations", f"{len(relations):,}"),
        *_labels("entity types", (entity.type for entity in entities)),
        *_labels("relation types", (relation.type for relation in relations)),
    ]
    return _render(lines + _joined(outcome) + _hypotheses(as_corpus(documents), normaliser))


def _render(lines: list[tuple[str, str]]) -> str:
    return "\n".join(f"{name}: {value}" for name, value in lines)


def _joined(outcome: Outcome | None) -> list[tuple[str, str]]:
    if not outcome:
        return []
    return [
        ("joined by", outcome.method),
        ("rows without a recording", _counted([e.source for e in outcome.lonely])),
        ("recordings without a row", _counted([r.source for r in outcome.unused])),
    ]


def _labels(name: str, labels: Iterable[str]) -> list[tuple[str, str]]:
    counts = collections.Counter(labels)
    common = [f"{label} {count:,}" for label, count in counts.most_common()]
    lines = [(name, f"{len(counts):,} ({some(common, _LABELS_SHOWN)})" if counts else "none")]
    if found := alike(counts):
        lines.append((f"{name} spelled almost alike", some(found)))
    return lines


def _hypotheses(corpus: Corpus, normaliser: Normaliser) -> list[tuple[str, str]]:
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
