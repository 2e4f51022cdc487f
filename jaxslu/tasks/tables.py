"""An evaluation of any task, as the tables of the terminal and the report."""

from collections.abc import Iterator, Sequence

from jaxslu.report.blocks import Block, Table, percent
from jaxslu.tasks.bootstrap import Estimate
from jaxslu.tasks.evaluation import PAIRED, Evaluation
from jaxslu.tasks.records import Json
from jaxslu.tasks.reliability import Outcomes, reliability_plot, threshold_table
from jaxslu.tasks.scorer import ASR, NBEST
from jaxslu.tasks.tally import LabelCounts

CHANGES_SHOWN = 30
WER_BANDS = {"no errors": 0, "up to 25%": 0.25, "25 to 50%": 0.5, "over 50%": float("inf")}
SIMULATED = "Simulated errors cannot show that a model withstands a real recogniser."
NO_INTERVALS = "No intervals: one text, or one group, leaves nothing to resample."


def summary(result: Evaluation) -> Table:
    models, rows = _models(result), []
    for view, intervals in result.intervals.items():
        for key, own in intervals.items():
            scores = [percent(each.scores[view].get(key)) for each in models.values()]
            last = _gain(result.gains[view].get(key)) if result.baseline else [_interval(own, "")]
            rows.append([result.title(view), result.scorer.metrics[key], *scores, *last])
    header = ["input", "score, %", *models, *(["gain"] if result.baseline else []), "95% interval"]
    findings = [f"{_head_title(result, head)}: {own}." for head, own in result.verdicts.items()]
    return Table(f"Scores on {result.name}", header, rows, [*_notes(result)], findings, labels=2)


def changes(result: Evaluation, changed: Sequence[Json]) -> Table:
    """Of `result.changes()`."""
    rows = [
        [own["change"], result.title(own["input"]), own["source"], own["row"]["text"][:60]]
        for own in changed[:CHANGES_SHOWN]
    ]
    broken = sum(own["change"] == "broken" for own in changed)
    note = f"{broken:,} broken, {len(changed) - broken:,} fixed. --json lists all, with answers."
    return Table("Rows that changed", ["", "input", "row", "text"], rows, [note], labels=4)


def details(result: Evaluation) -> Iterator[Block]:
    views = [view for view in result.views if view != NBEST]
    yield from (_by_label(result, v, kind) for v in views for kind in result.views[v].labels)
    if ASR in views:
        yield _by_wer(result)
    kinds = _outcomes(result)
    yield from (reliability_plot(kind, outcomes) for kind, outcomes in kinds.items())
    yield from (threshold_table(kind, outcomes) for kind, outcomes in kinds.items())
    for view in reversed(views):
        tallies = {name: each.views[view] for name, each in _models(result).items()}
        yield from result.scorer.details(tallies, result.title(view))


def _notes(result: Evaluation) -> Iterator[str]:
    scores, metrics = result.scores, result.scorer.metrics
    views = [view for view in result.views if view != NBEST]  # It has the rows of ASR.
    counts = "; ".join(f"{scores[view]['rows']:,} {result.title(view)}" for view in views)
    yield f"{counts} at {scores[ASR]['wer']:.1%} WER." if ASR in scores else f"{counts}."
    if result.folds > 1:
        yield f"Cross-validated in {result.folds} folds. The saved model learned from every row."
    for view in views:
        yield from result.scorer.notes(scores[view], result.title(view))
    if all(each.low is None for own in result.intervals.values() for each in own.values()):
        yield NO_INTERVALS
    for kind, views_outcomes in _outcomes(result).items():
        errors = ", ".join(f"{own.ece():.3f} on {name}" for name, own in views_outcomes.items())
        yield f"Calibration error of {kind}s: {errors}."
    if paired := scores.get(PAIRED):
        parts = (f"{name} {percent(paired[key])}" for key, name in metrics.items() if key in paired)
        yield f"On the transcripts that have a hypothesis: {', '.join(parts)}."
    if result.simulated:
        yield SIMULATED
    for kind, labels in result.unseen.items():
        if labels:
            yield f"Counted as misses, as training had no such {kind}: {', '.join(labels)}."


def _by_label(result: Evaluation, view: str, kind: str) -> Table:
    labels = result.views[view].labels[kind]
    rivals = [result.baseline.views[view].labels.get(kind, {})] if result.baseline else []
    rows = []
    for name, own in sorted(labels.items(), key=lambda item: (-item[1].wanted, item[0])):
        shares = [own.hits / total if total else None for total in (own.given, own.wanted)]
        shares += [own.f1, *(rival.get(name, LabelCounts()).f1 for rival in rivals)]
        rows.append([name, f"{own.wanted:,}", *map(percent, shares)])
    header = ["", "count", "precision", "recall", "F1", *("baseline's F1" for _ in rivals)]
    return Table(f"Scores by {kind}, on {result.title(view)}, %", header, rows)


def _by_wer(result: Evaluation) -> Table:
    wers = (errors / max(words, 1) for errors, words in result.views[ASR].errors)
    bands = [next(band for band, top in WER_BANDS.items() if wer <= top) for wer in wers]
    keys, rows = result.intervals[ASR], []
    for band in filter(bands.count, WER_BANDS):
        for name, each in _models(result).items():
            ratios = each.views[ASR].only([own == band for own in bands]).ratios
            cells = (percent(ratios.get(key)) for key in keys)
            rows.append([band, name, f"{bands.count(band):,}", *cells])
    header = ["WER", "", "rows", *(result.scorer.metrics[key] for key in keys)]
    return Table(f"Scores on {result.title(ASR)} by WER band, %", header, rows, labels=2)


def _outcomes(result: Evaluation) -> dict[str, dict[str, Outcomes]]:
    """By kind, then by the title of the view."""
    kinds: dict[str, dict[str, Outcomes]] = {}
    for view, tally in result.views.items():
        for kind, outcomes in tally.outcomes.items():
            kinds.setdefault(kind, {})[result.title(view)] = outcomes
    return kinds


def _models(result: Evaluation) -> dict[str, Evaluation]:
    return ({"baseline": result.baseline} if result.baseline else {}) | {"model": result}


def _head_title(result: Evaluation, head: str) -> str:
    """A head that is named after its score is an abbreviation."""
    return head.upper() if head in result.scorer.metrics else head.title()


def _gain(gain: Estimate | None) -> list[str]:
    return [f"{100 * gain.value:+.2f}", _interval(gain, "+")] if gain else ["", ""]


def _interval(own: Estimate, sign: str) -> str:
    if own.low is None or own.high is None:
        return "-"
    return f"[{100 * own.low:{sign}.2f}, {100 * own.high:{sign}.2f}]"
