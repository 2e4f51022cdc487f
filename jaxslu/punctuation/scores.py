"""F1 by mark, and boundary error."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from jaxslu.data import Example
from jaxslu.data.records import to_record
from jaxslu.punctuation import cases
from jaxslu.punctuation.comparing import Compared, Output, compare
from jaxslu.punctuation.labels import NAMES, PERIOD
from jaxslu.report.blocks import Block
from jaxslu.tasks import Guess, Head, Mark, Scorer, Tally
from jaxslu.tasks.records import Json
from jaxslu.tasks.scorer import Request
from jaxslu.text import read_marked, render, rewrite

if TYPE_CHECKING:
    from jaxslu.punctuation.model import Model

BLOCK = 200  # Words that the bootstrap keeps together, as neighbouring errors go together.
# The overall figures pool the three marks.
_POOLS = {"": slice(1, None)} | {f"{NAMES[n]}_": slice(n, n + 1) for n in range(1, len(NAMES))}


class PunctuationScorer(Scorer[Example, "Model", Output]):
    metrics: ClassVar = {
        "f1": "F1",
        "precision": "precision",
        "recall": "recall",
        **{f"{name}_f1": f"{name} F1" for name in NAMES[1:]},
        "boundary_error": "boundary error",
    }
    heads: ClassVar = {"marks": Head("f1")}
    chosen_by = ("f1",)
    wanted = "commas, periods or question marks"

    def answers(
        self, model: "Model", requests: Sequence[Request], sources: Sequence[str]
    ) -> Iterator[Output]:
        # The spoken form of a few words depends on the marks beside them, so those go first.
        marked = (read_marked(str(text), self.normaliser) for text in requests)
        bare = [rewrite(own, [""] * len(own.words)) for own in marked]
        for text, pieces in zip(bare, model.label(bare), strict=True):
            yield Output(
                text,
                [word.form for piece in pieces for word in piece.marked.words],
                [is_break for piece in pieces for is_break in piece.marked.breaks],
                [mark for piece in pieces for mark in piece.marks],
                [confidence for piece in pieces for confidence in piece.confidences],
            )

    def given(self, predictions: Sequence[Example]) -> Iterator[Output]:
        marked = (read_marked(row.text, self.normaliser) for row in predictions)
        return (Output(own.text, own.forms, own.breaks, own.marks) for own in marked)

    def matched(self, predictions: Sequence[Example], rows: Sequence[Example]) -> Sequence[Example]:
        """One reference text may be answered line by line, or by a file of another name."""
        if len(rows) == 1 and (len(predictions) == 1 or not any(row.id for row in predictions)):
            whole = " ".join(row.text for row in predictions)
            predictions = [predictions[0]._replace(text=whole, id=None)]
        return super().matched(predictions, rows)

    def mark(self, row: Example, answer: Output) -> list[Mark]:
        reference = read_marked(row.text, self.normaliser)
        wanted, given = compare(reference, answer)
        sure = np.full(len(given), np.nan)
        sure[: len(answer.confidences)] = answer.confidences
        blocks = (
            np.array_split(x, len(reference.words) // BLOCK + 1) for x in (wanted, given, sure)
        )
        return [_mark(Compared(a, b), own) for a, b, own in zip(*blocks, strict=True)]

    def records(self, row: Example, answer: Output) -> tuple[Json, Json]:
        punctuated = render(answer.forms, answer.marks)
        return to_record(row), {"text": answer.text, "punctuated": punctuated}

    def scores(self, tally: Tally[Example, Output], view: str) -> dict[str, float]:
        found = tally.labels.get("mark", {})
        counts = {f"{name}s": found[name].wanted if name in found else 0 for name in NAMES[1:]}
        words = sum(len(self.normaliser.forms(own.row.text)) for own in tally.rows)
        return {"words": words} | counts | super().scores(tally, view)

    def details(self, tallies: Mapping[str, Tally[Example, Output]], view: str) -> list[Block]:
        texts = [
            (answer.forms, compare(read_marked(row.text, self.normaliser), answer))
            for row, answer, _ in tallies["model"].rows
        ]
        return cases.details(texts, view)


def _mark(block: Compared, confidences: np.ndarray) -> Mark:
    """A boundary is a period or a question mark."""
    counts, ratios = block.confusions(), {}
    totals = np.stack([counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)])
    for prefix, marks in _POOLS.items():
        hits, wanted, given = totals[:, marks].sum(axis=1).tolist()
        ratios[f"{prefix}precision"], ratios[f"{prefix}recall"] = (hits, given), (hits, wanted)
        ratios[f"{prefix}f1"] = 2 * hits, wanted + given
    errors = counts[PERIOD:, :PERIOD].sum() + counts[:PERIOD, PERIOD:].sum()
    ratios["boundary_error"] = int(errors), int(counts[PERIOD:].sum())
    labels = zip(block.wanted.tolist(), block.given.tolist(), confidences.tolist(), strict=True)
    guesses = [Guess("mark", NAMES[own], own == right, sure) for right, own, sure in labels if own]
    return Mark(ratios, [("mark", NAMES[own]) for own in block.wanted.tolist() if own], guesses)
