"""Punctuation scores for people."""

from typing import TYPE_CHECKING, Any

from jaxslu.punctuation.labels import MARKS
from jaxslu.punctuation.scores import NAMES, Compared, confusions
from jaxslu.report import Block, Case, Cases, Line, Table, Token

if TYPE_CHECKING:
    from jaxslu.punctuation.evaluation import PunctuationEvaluation

COLUMNS = {
    **{f"{name}_f1": f"{name.capitalize()} F1" for name in NAMES[1:]},
    **{"precision": "Precision", "recall": "Recall", "f1": "F1"},
    "boundary_error": "Boundary error",
}
VIEWS = {"transcript": "Transcript", "asr": "Hypotheses"}
EXCERPTS, EXCERPT_WORDS = 8, 40


def summary(result: "PunctuationEvaluation") -> Table:
    rows, notes = [], []
    for view, scores in result.scores.items():
        rows.append([VIEWS[view], *_cells(scores)])
        if result.baseline:
            rows.append(["  baseline", *_cells(result.baseline.scores[view])])
        wer = f" at {100 * scores['wer']:.1f}% WER" if "wer" in scores else ""
        notes.append(f"{VIEWS[view]}: {scores['words']:,} words{wer}.{_intervals(result, view)}")
    return Table(f"Punctuation of {result.name}, %", ["", *COLUMNS.values()], rows, notes)


def details(result: "PunctuationEvaluation") -> list[Block]:
    blocks: list[Block] = []
    for view, texts in result.views.items():
        counts = confusions(texts).sum(axis=0)
        rows = [[name, *(f"{n:,}" for n in row)] for name, row in zip(NAMES, counts, strict=True)]
        header = ["Reference", *(f"Predicted {name}" for name in NAMES)]
        blocks.append(Table(f"{VIEWS[view]}: marks", header, rows))
        longest = max(texts, key=lambda text: len(text.forms))
        starts = range(0, len(longest.forms), EXCERPT_WORDS)
        chosen = starts[:: max(len(starts) // EXCERPTS, 1)][:EXCERPTS]
        blocks.append(Cases(f"{VIEWS[view]}: excerpts", [_excerpt(longest, at) for at in chosen]))
    return blocks


def _intervals(result: "PunctuationEvaluation", view: str) -> str:
    found = result.intervals[view].values()
    if any(own["low"] is None for own in found):
        return " Too few for intervals."
    f1, error = (f"{100 * own['low']:.1f} to {100 * own['high']:.1f}" for own in found)
    of = " of the change from the baseline" if result.baseline else ""
    return f" 95% intervals{of}: F1 {f1}, boundary error {error}."


def _cells(scores: dict[str, Any]) -> list[str]:
    return [f"{100 * scores[key]:.1f}" for key in COLUMNS]


def _excerpt(text: Compared, start: int) -> Case:
    places = range(start, min(start + EXCERPT_WORDS, len(text.forms)))
    wanted = [Token(text.forms[at] + MARKS[text.wanted[at]]) for at in places]
    given = [
        Token(text.forms[at] + MARKS[text.given[at]], bool(text.given[at] != text.wanted[at]))
        for at in places
    ]
    return [Line("Reference", [(wanted, None)], None), Line("Model", [(given, None)], None)]
