"""Scores a model of any task, or any system's predictions, alone or against a baseline."""

import dataclasses
import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import Self

from jaxslu.data.example import Row
from jaxslu.tasks.bootstrap import Draws, Estimate
from jaxslu.tasks.records import Json, as_json
from jaxslu.tasks.scorer import ASR, NBEST, TRANSCRIPT, Model, Request, Scorer
from jaxslu.tasks.tally import Answer, LabelCounts, Tally
from jaxslu.tasks.verdict import Verdict, is_loss, is_lost

PAIRED = "transcript_paired"  # The transcripts that have a hypothesis, if only some do.

type ByView[T] = dict[str, dict[str, T]]  # Then by score.


@dataclasses.dataclass(frozen=True)
class Evaluation:
    name: str  # Which rows these are, such as "test".
    scorer: Scorer
    views: Mapping[str, Tally]
    unseen: Mapping[str, list[str]]  # Labels of these rows that the model never learned.
    baseline: "Evaluation | None" = None
    margin: float = 0.0
    folds: int = 1  # How many models each scored their own part of the rows.

    def against(self, baseline: "Evaluation", margin: float) -> Self:
        """The baseline was scored on the same rows."""
        return dataclasses.replace(self, baseline=baseline, margin=margin)

    @functools.cached_property
    def simulated(self) -> bool:
        return ASR in self.views and any(row.simulated for row, _, _ in self.views[ASR].rows)

    @functools.cached_property
    def scores(self) -> ByView[float]:
        scores = {view: self.scorer.scores(tally, view) for view, tally in self.views.items()}
        if self.views.keys() >= {TRANSCRIPT, ASR}:
            said, heard = self.views[TRANSCRIPT], {id(own.row) for own in self.views[ASR].rows}
            if any(paired := [id(own.row) in heard for own in said.rows]) and not all(paired):
                scores[PAIRED] = self.scorer.scores(said.only(paired), TRANSCRIPT)
        if self.simulated:
            scores[ASR]["simulated"] = True
        return scores

    @functools.cached_property
    def draws(self) -> ByView[Draws]:
        return {
            view: tally.samples([name for name in self.scorer.metrics if name in self.scores[view]])
            for view, tally in self.views.items()
        }

    @functools.cached_property
    def intervals(self) -> ByView[Estimate]:
        return {
            view: {name: Estimate.of(draws) for name, draws in own.items()}
            for view, own in self.draws.items()
        }

    @functools.cached_property
    def gains(self) -> ByView[Estimate]:
        """Over the baseline, in each score that both have."""
        return {
            view: {
                k: Estimate.of(v - theirs[k]) for k, v in self.draws[view].items() if k in theirs
            }
            for view, theirs in (self.baseline.draws.items() if self.baseline else ())
        }

    @functools.cached_property
    def verdicts(self) -> dict[str, Verdict]:
        clean, heard = (self.gains.get(view, {}) for view in (TRANSCRIPT, ASR))
        return {
            head: Verdict(
                clean[metric], heard.get(metric), heard.get(veto or ""), self.margin, self.simulated
            )
            for head, (metric, veto) in self.scorer.heads.items()
            if metric in clean
        }

    def chosen_by(self) -> dict[str, float]:
        """The scores whose mean decides between epochs, and between settings."""
        return {
            f"{view}_{name}": tally.ratios[name]
            for view, tally in self.views.items()
            for name in self.scorer.chosen_by
            if name in tally.ratios
        }

    def regressions(self) -> list[str]:
        """Where the model is worse than its baseline, in words."""
        watched = {head.metric for head in self.scorer.heads.values()}
        losses = [
            f"{self.scorer.metrics[name]} on {self.title(view)} {100 * gain.value:+.2f}"
            for view, gains in self.gains.items()
            for name, gain in gains.items()
            if name in watched and is_loss(gain, self.margin)
        ]
        return losses + [
            f"the {kind} {label} is never found on {self.title(view)}"
            for view, theirs in (self.baseline.views.items() if self.baseline else ())
            for kind, labels in theirs.labels.items()
            for label, before in labels.items()
            if is_lost(self.views[view].labels.get(kind, {}).get(label, LabelCounts()), before)
        ]

    def changes(self) -> Iterator[Json]:
        """Each row that only one of the model and its baseline gets right, broken ones first."""
        for change, was_right in ("broken", True), ("fixed", False):
            for view, theirs in self.baseline.views.items() if self.baseline else ():
                for own, old in zip(self.views[view].rows, theirs.rows, strict=True):
                    if self.scorer.is_right(old) == was_right != self.scorer.is_right(own):
                        record, now = self.scorer.records(own.row, own.answer)
                        before = self.scorer.records(old.row, old.answer)[1]
                        place = {"change": change, "input": view, "source": own.row.source}
                        yield place | {"row": record, "baseline": before, "model": now}

    def title(self, view: str) -> str:
        hypotheses = "simulated hypotheses" if self.simulated else "hypotheses"
        return {TRANSCRIPT: "transcripts", ASR: hypotheses, NBEST: "n-best lists"}[view]

    def to_json(self) -> Json:
        """As in metrics.json."""
        record = self._scores_json() | {"intervals": as_json(self.intervals)}
        if self.name == "dev":  # They chose the model, so nobody should take them for a test.
            record["split"] = "dev"
        if self.folds > 1:
            record["folds"] = self.folds
        if any(self.unseen.values()):
            record["unseen"] = self.unseen
        if self.baseline:
            record["baseline"] = self.baseline._scores_json()
            record["change"] = as_json(self.gains)
            record["verdict"] = {head: own.to_json() for head, own in self.verdicts.items()}
        return record

    def mistakes(self, rows: Sequence[Row]) -> Iterator[Json]:
        """Each wrong one of these rows, in the native format, with its wrong answers by view."""
        wrong: dict[int, Json] = {}
        for view, tally in self.views.items():
            for own in (own for own in tally.rows if not self.scorer.is_right(own)):
                row, answer = self.scorer.records(own.row, own.answer)
                fresh: Json = row | {"source": own.row.source, "wrong": {}}
                wrong.setdefault(id(own.row), fresh)["wrong"][view] = answer
        return (wrong[id(row)] for row in rows if id(row) in wrong)

    def _scores_json(self) -> Json:
        record: Json = dict(self.scores)
        return record.pop(next(iter(record))) | record if self.scorer.is_flat else record


def pooled(parts: Sequence[Evaluation]) -> Evaluation:
    """The folds of a cross-validation as one."""
    views, unseen = {}, {}
    for view in dict.fromkeys(view for own in parts for view in own.views):
        rows = [row for own in parts if view in own.views for row in own.views[view].rows]
        views[view] = Tally(rows, parts[0].scorer.normaliser)
    for kind in parts[0].unseen:
        unseen[kind] = sorted({label for own in parts for label in own.unseen[kind]})
    return dataclasses.replace(parts[0], views=views, unseen=unseen, folds=len(parts))


def evaluate_model[R: Row, M: Model, A: Answer](
    scorer: Scorer[R, M, A], model: M, rows: Sequence[R], name: str, lists: bool = False
) -> Evaluation:
    """On each text, on each best hypothesis and, given `lists`, on whole n-best lists."""
    heard = [row for row in rows if row.asr]
    asked: dict[str, tuple[Sequence[R], Sequence[Request]]] = {
        TRANSCRIPT: (rows, [row.text for row in rows]),
        ASR: (heard, [row.asr[0] for row in heard]),
    }
    if lists and scorer.reads_lists and any(len(row.asr) > 1 for row in heard):
        asked[NBEST] = heard, [row.asr for row in heard]
    tallies = tally_requests(scorer, model, {view: own for view, own in asked.items() if own[0]})
    found, known = tallies[TRANSCRIPT].labels, scorer.labels(model)
    unseen = {
        f"{kind}s": sorted(k for k, n in found.get(kind, {}).items() if n.wanted and k not in own)
        for kind, own in known.items()
    }
    return Evaluation(name, scorer, tallies, unseen)


def tally_requests[R: Row, M: Model, A: Answer](
    scorer: Scorer[R, M, A], model: M, asked: Mapping[str, tuple[Sequence[R], Sequence[Request]]]
) -> dict[str, Tally[R, A]]:
    """Marks the model on some rows, each with a request. A repeated request is answered once."""
    sources: dict[Request, str] = {}
    for rows, requests in asked.values():
        for row, request in zip(rows, requests, strict=True):
            sources.setdefault(request, row.source)
    found = scorer.answers(model, [*sources], [*sources.values()])
    answers = dict(zip(sources, found, strict=True))
    return {
        name: scorer.tally(rows, map(answers.__getitem__, requests))
        for name, (rows, requests) in asked.items()
    }


def evaluate_predictions[R: Row, M: Model, A: Answer](
    scorer: Scorer[R, M, A], predictions: Sequence[R], rows: Sequence[R], name: str
) -> Evaluation:
    tally = scorer.tally(rows, scorer.given(scorer.matched(predictions, rows)))
    return Evaluation(name, scorer, scorer.views(tally), {})
