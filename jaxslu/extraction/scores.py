"""Counts what each document adds to every score, so that any sample of them can be scored."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from jaxtyping import Float

from jaxslu.data.documents import Document
from jaxslu.data.holdout import group_of
from jaxslu.extraction.value import values
from jaxslu.extraction.value_mentions import Comparison, Placed, Range, compare
from jaxslu.report.bootstrap import resampled_sums
from jaxslu.text import Normaliser

# Each is one sum over another.
RATIOS = ("evs", "rvs", "mention_f1", "span_f1", "coreference_f1", "relation_f1", "wer")
_NOTHING = 0.05  # Less than the least that a document can be worth, one pronoun.

Items = Counter[tuple[Any, ...]]  # What an F1 counts. Each starts with its label, if it has one.


@dataclasses.dataclass(frozen=True)
class Tally:
    """One system's output on some documents."""

    counts: Float[np.ndarray, "documents ratios 2"]
    # By score, then by label: how many there were in the reference, in the output, and in both.
    by_label: dict[str, dict[str, list[int]]]
    groups: list[str]

    def scores(self) -> dict[str, Any]:
        """Only those that the references have labels for, and "wer" only where words differ."""
        sums = dict(zip(RATIOS, self.counts.sum(axis=0).tolist(), strict=True))
        found = {name: above / below for name, (above, below) in sums.items() if below > _NOTHING}
        if not found.get("wer"):
            found.pop("wer", None)
        return {"documents": len(self.counts)} | found

    def samples(self) -> dict[str, Float[np.ndarray, " 1+samples"]]:
        """Each score on all the documents, then on each bootstrap sample of them."""
        sums = resampled_sums(self.counts.reshape(len(self.counts), -1), self.groups)
        ratios = sums[:, 0::2] / np.maximum(sums[:, 1::2], _NOTHING)
        return dict(zip(RATIOS, ratios.T, strict=True))


def tally(
    references: Sequence[Document],
    outputs: Sequence[Document],
    normaliser: Normaliser,
    min_text_match: float,
) -> Tally:
    counts = []
    by_label: dict[str, dict[str, list[int]]] = {
        name: defaultdict(lambda: [0, 0, 0]) for name in ("mention_f1", "relation_f1")
    }
    for reference, output in zip(references, outputs, strict=True):
        comparison = compare(reference, output, normaliser, min_text_match)
        f1s = []
        for name, (wanted, given) in _exact_items(comparison).items():
            hits = wanted & given
            f1s.append((2 * hits.total(), wanted.total() + given.total()))
            for column, items in enumerate((wanted, given, hits) if name in by_label else ()):
                for (label, *_), count in items.items():
                    by_label[name][label][column] += count
        counts.append([*values(comparison), *f1s, (comparison.errors, comparison.words)])
    groups = [group_of(reference, normaliser) for reference in references]
    return Tally(np.array(counts, float).reshape(-1, len(RATIOS), 2), by_label, groups)


def _exact_items(comparison: Comparison) -> dict[str, tuple[Items, Items]]:
    """For each F1, the reference's items and the output's."""
    reference, output, wanted, given, matches, *_ = comparison
    # A mention in the right place is still wrong if its words were misheard.
    exact = {j: given[j].extent for i, j in matches if wanted[i].extent == given[j].extent}
    wanted_items = _items(reference, [(mention, mention.extent) for mention in wanted])
    given_items = _items(output, [(mention, exact.get(j)) for j, mention in enumerate(given)])
    return {name: (items, given_items[name]) for name, items in wanted_items.items()}


def _items(document: Document, mentions: list[tuple[Placed, Range | None]]) -> dict[str, Items]:
    extents: list[list[Range | None]] = [[] for _ in document.entities]
    for placed, extent in mentions:
        extents[placed.entity].append(extent)
    clusters, types = list(map(frozenset, extents)), [entity.type for entity in document.entities]
    return {
        "mention_f1": Counter((m.mention.type or types[m.entity], at) for m, at in mentions),
        "span_f1": Counter((extent,) for _, extent in mentions),
        "coreference_f1": Counter((cluster,) for cluster in clusters),
        "relation_f1": Counter(
            (label, types[head], clusters[head], types[tail], clusters[tail])
            for label, head, tail in document.relations
        ),
    }
