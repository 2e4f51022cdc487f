"""Marks an output document: its part in the value scores, and in the exact F1 scores."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, ClassVar

from jaxslu.data.documents import Document
from jaxslu.data.documents.records import to_record
from jaxslu.extraction.value import values
from jaxslu.extraction.value_mentions import Placed, Range, compare
from jaxslu.tasks import Guess, Head, Mark, Scorer, Tally
from jaxslu.tasks.records import Json

if TYPE_CHECKING:
    from jaxslu.extraction.model import Model

_NOTHING = 0.05  # Less than the least that a document can be worth, one pronoun.

# A thing that an F1 counts: its label, whatever else must agree, and its confidence.
Item = tuple[str, object, float | None]


class ExtractionScorer(Scorer[Document, "Model", Document]):
    metrics: ClassVar = {
        "evs": "entity value (EVS)",
        "rvs": "relation value (RVS)",
        "mention_f1": "mention F1",
        "span_f1": "mention F1, any type",
        "coreference_f1": "coreference F1",
        "relation_f1": "relation F1",
    }
    heads: ClassVar = {"evs": Head("evs"), "rvs": Head("rvs")}
    chosen_by = ("evs", "rvs", "mention_f1", "relation_f1")
    wanted = "entities"
    is_flat = True

    def given(self, predictions: Sequence[Document]) -> Sequence[Document]:
        return predictions

    def mark(self, row: Document, answer: Document) -> list[Mark]:
        comparison = compare(row, answer, self.normaliser, self.options.min_text_match)
        ratios = {
            name: (earned, possible * (possible > _NOTHING))
            for name, (earned, possible) in zip(self.heads, values(comparison), strict=True)
            if max(abs(earned), possible) > _NOTHING
        }
        _, _, said, found, matches = comparison
        # A mention in the right place is still wrong if its words were misheard.
        exact = {j: found[j].extent for i, j in matches if said[i].extent == found[j].extent}
        theirs = _items(row, [(mention, mention.extent) for mention in said])
        ours = _items(answer, [(mention, exact.get(j)) for j, mention in enumerate(found)])
        wanted: list[tuple[str, str]] = []
        given: list[Guess] = []
        for kind, items in theirs.items():
            guesses = list(_guesses(kind, items, ours[kind]))
            if total := len(items) + len(guesses):
                ratios[f"{kind}_f1"] = 2 * sum(guess.is_right for guess in guesses), total
            if kind in ("mention", "relation"):
                wanted += [(kind, label) for label, _, _ in items]
                given += guesses
        return [Mark(ratios, wanted, given)]

    def records(self, row: Document, answer: Document) -> tuple[Json, Json]:
        return to_record(row), to_record(answer, values=True)

    def labels(self, model: "Model") -> dict[str, list[str]]:
        return {"mention": model.spec.types, "relation": model.spec.relations}

    def scores(self, tally: Tally[Document, Document], view: str) -> dict[str, float]:
        return {"documents": len(tally.rows)} | super().scores(tally, view)


def _guesses(kind: str, wanted: list[Item], given: list[Item]) -> Iterator[Guess]:
    """Each wanted item makes one given item right."""
    left = Counter(item[:2] for item in wanted)
    for label, place, confidence in given:
        left[label, place] -= 1
        yield Guess(kind, label, left[label, place] >= 0, confidence)


def _items(document: Document, placed: list[tuple[Placed, Range | None]]) -> dict[str, list[Item]]:
    extents: list[list[Range | None]] = [[] for _ in document.entities]
    for mention, extent in placed:
        extents[mention.entity].append(extent)
    types = [entity.type for entity in document.entities]
    entities = list(zip(types, map(frozenset, extents), strict=True))
    return {
        "mention": [
            (m.mention.type or types[m.entity], at, m.mention.confidence) for m, at in placed
        ],
        "span": [("", extent, None) for _, extent in placed],
        "coreference": [("", cluster, None) for _, cluster in entities],
        "relation": [
            (label, (entities[head], entities[tail]), confidence)
            for label, head, tail, confidence in document.relations
        ],
    }
