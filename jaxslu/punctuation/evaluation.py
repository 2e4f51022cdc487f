"""Scores a model, or any system's punctuated texts, alone or against a baseline."""

import dataclasses
import functools
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Self

from jaxslu.data import Example
from jaxslu.data.matching import match_rows
from jaxslu.errors import DataError
from jaxslu.punctuation import tables
from jaxslu.punctuation.labels import MARKS
from jaxslu.punctuation.scores import NAMES, Compared, Output, compare, confusions, measures
from jaxslu.report import Block, Table
from jaxslu.report.bootstrap import estimate, resampled_sums
from jaxslu.text import Marked, Normaliser, keep, read_marked, rewrite

if TYPE_CHECKING:
    from jaxslu.punctuation.model import Model

HEADLINES = ("f1", "boundary_error")


@dataclasses.dataclass(frozen=True)
class PunctuationEvaluation:
    name: str  # Which texts these are, such as "test".
    views: dict[str, list[Compared]]  # Under "transcript", and "asr" for other words than its.
    baseline: "PunctuationEvaluation | None" = None

    def against(self, baseline: Self, margin: float = 0.0) -> Self:
        return dataclasses.replace(self, baseline=baseline)

    @functools.cached_property
    def scores(self) -> dict[str, dict[str, Any]]:
        return {view: _scores(texts, view == "asr") for view, texts in self.views.items()}

    @functools.cached_property
    def intervals(self) -> dict[str, dict[str, dict[str, Any]]]:
        """Of the headline scores or, with a baseline, of their change from it."""
        found = {}
        for view, texts in self.views.items():
            ours = _resampled(texts)
            theirs = _resampled(self.baseline.views[view]) if self.baseline else {}
            found[view] = {
                key: estimate(ours[key] - theirs.get(key, 0))._asdict() for key in HEADLINES
            }
        return found

    def metrics(self) -> dict[str, Any]:
        metrics: dict[str, Any] = dict(self.scores)
        if self.name == "dev":  # It chose the model, so nobody should take it for a test.
            metrics["split"] = "dev"
        if self.baseline:
            return metrics | {"baseline": self.baseline.scores, "change": self.intervals}
        return metrics | {"intervals": self.intervals}

    def summary(self) -> Table:
        return tables.summary(self)

    def details(self) -> list[Block]:
        return tables.details(self)


def evaluate_model(model: "Model", rows: Sequence[Example], name: str) -> PunctuationEvaluation:
    """On each text without its marks, and on the hypothesis of each that has one."""
    references = _references(rows, model.normaliser, name)
    # The spoken form of a few words depends on the marks beside them, so those go first.
    bare = [rewrite(marked, [""] * len(marked.words)) for marked in references]
    views = {"transcript": list(map(compare, references, outputs_of(model, bare)))}
    if heard := [(own, row.asr[0]) for own, row in zip(references, rows, strict=True) if row.asr]:
        outputs = outputs_of(model, [text for _, text in heard])
        views["asr"] = list(map(compare, (marked for marked, _ in heard), outputs))
    return PunctuationEvaluation(name, views)


def evaluate_predictions(
    predictions: Sequence[Example], rows: Sequence[Example], normaliser: Normaliser, name: str
) -> PunctuationEvaluation:
    """One reference text may be answered line by line, or by a file of another name."""
    if len(rows) == 1 and (len(predictions) == 1 or not any(row.id for row in predictions)):
        whole = " ".join(row.text for row in predictions)
        predictions = [predictions[0]._replace(text=whole, id=None)]
    texts = [row.text for row in match_rows(predictions, rows, normaliser)]
    marked = (read_marked(text, normaliser) for text in texts)
    outputs = (Output(own.forms, own.breaks, own.marks) for own in marked)
    compared = list(map(compare, _references(rows, normaliser, name), outputs))
    view = "asr" if any(text.word_errors for text in compared) else "transcript"
    return PunctuationEvaluation(name, {view: compared})


def _references(rows: Sequence[Example], normaliser: Normaliser, name: str) -> list[Marked]:
    references = [read_marked(row.text, normaliser) for row in rows]
    if not any(keep(mark, "restored") for marked in references for mark in marked.marks):
        raise DataError(f"{name}: found no commas, periods or question marks to score against")
    return references


def outputs_of(model: "Model", texts: list[str]) -> Iterator[Output]:
    for pieces in model.label(texts):
        yield Output(
            [word.form for piece in pieces for word in piece.marked.words],
            [is_break for piece in pieces for is_break in piece.marked.breaks],
            [mark for piece in pieces for mark in piece.marks],
        )


def _scores(texts: list[Compared], with_wer: bool) -> dict[str, Any]:
    counts, words = confusions(texts).sum(axis=0), sum(text.words for text in texts)
    scores: dict[str, Any] = {"rows": len(texts), "words": words}
    scores |= {f"{NAMES[n]}s": int(counts[n].sum()) for n in range(1, len(MARKS))}
    scores |= {key: float(value) for key, value in measures(counts).items()}
    if with_wer:
        scores["wer"] = sum(text.word_errors for text in texts) / max(words, 1)
    return scores


def _resampled(texts: list[Compared]) -> dict[str, Any]:
    blocks = confusions(texts)
    return measures(resampled_sums(blocks.reshape(len(blocks), -1)).reshape(-1, *blocks.shape[1:]))
