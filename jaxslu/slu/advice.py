"""What a team should do next, read from the answers to rows that the model had not learned."""

import collections
from collections.abc import Iterator, Sequence

from jaxslu.asr.pseudo_labels import survivors
from jaxslu.data import Example
from jaxslu.report.blocks import Table, percent
from jaxslu.slu.predictions import Prediction
from jaxslu.text import Normaliser

SHOWN = 15
SURE = 0.8  # A wrong answer with more confidence puts the label in doubt.
WEAK = 0.8  # An intent with less recall needs rows.

Answered = Sequence[tuple[Example, Prediction]]


def about_intents(answered: Answered, normaliser: Normaliser) -> Iterator[Table]:
    labelled = [(row, own) for row, own in answered if row.intent and own.intent]
    wrong = [(row, own) for row, own in labelled if row.intent != own.intent]
    yield _confusions(wrong)
    yield _doubts(wrong)
    yield _contradictions([row for row, _ in labelled], normaliser)
    yield _weak(labelled)


def lost_words(answered: Answered, normaliser: Normaliser) -> Table:
    """The answers are to real hypotheses."""
    said, lost = collections.Counter[str](), collections.Counter[str]()
    for row, answer in answered:
        words = normaliser.forms(row.text)
        kept = set(survivors(words, normaliser.forms(answer.text)))
        said.update(words)
        lost.update(word for at, word in enumerate(words) if at not in kept)
    rows = [[word, f"{n:,}", f"{said[word]:,}"] for word, n in lost.most_common(SHOWN)]
    note = "Give the recogniser these words as hints, if it takes any."
    return Table("Words that the recogniser loses", ["", "lost", "said"], rows, [note])


def _confusions(wrong: Answered) -> Table:
    pairs: dict[tuple[str, ...], list[Example]] = {}
    for row, answer in wrong:
        pairs.setdefault(tuple(sorted(map(str, (row.intent, answer.intent)))), []).append(row)
    rows = [
        [*pair, "; ".join(f"{row.text} ({row.source})" for row in own[:3]), f"{len(own):,}"]
        for pair, own in sorted(pairs.items(), key=lambda item: -len(item[1]))[:SHOWN]
    ]
    note = "Add rows that tell the two apart, or make them one intent with a slot."
    return Table("Intents most confused", ["", "with", "such as", "rows"], rows, [note], labels=3)


def _doubts(wrong: Answered) -> Table:
    sure = [(row, own, own.confidence or 0) for row, own in wrong if (own.confidence or 0) > SURE]
    rows = [
        [row.source, row.text, str(row.intent), str(own.intent), f"{confidence:.2f}"]
        for row, own, confidence in sorted(sure, key=lambda item: -item[2])[:SHOWN]
    ]
    header = ["row", "text", "labelled", "seems", "confidence"]
    note = f"The other rows speak clearly against the labels of {len(sure):,}."
    return Table("Rows that may be mislabelled", header, rows, [note], labels=4)


def _contradictions(examples: Sequence[Example], normaliser: Normaliser) -> Table:
    alike: dict[str, dict[str | None, str]] = {}
    for row in examples:
        alike.setdefault(" ".join(normaliser.forms(row.text)), {})[row.intent] = row.source
    rows = [
        [text, "; ".join(f"{intent} ({source})" for intent, source in own.items())]
        for text, own in alike.items()
        if len(own) > 1
    ]
    note = f"Texts with more than one intent: {len(rows):,}. No model can get them all right."
    return Table("Rows that contradict each other", ["", "intents"], rows[:SHOWN], [note], labels=2)


def _weak(labelled: Answered) -> Table:
    hits: dict[str, list[bool]] = {}
    for row, answer in labelled:
        hits.setdefault(str(row.intent), []).append(row.intent == answer.intent)
    ranked = sorted((sum(own) / len(own), len(own), name) for name, own in hits.items())
    rows = [[name, f"{n:,}", percent(recall, 0)] for recall, n, name in ranked if recall < WEAK]
    note = "Their rows do not predict each other: add other ways to say them."
    return Table("Intents that need more rows", ["", "scored", "recall, %"], rows[:SHOWN], [note])
