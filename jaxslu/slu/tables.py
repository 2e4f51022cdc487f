"""An evaluation as the tables of the terminal and the report."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from jaxslu.report import Block, Table
from jaxslu.report.cells import gain_cells, percent
from jaxslu.slu.cases import changed_cases, wrong_cases
from jaxslu.slu.reliability import Outcomes, reliability_plot, threshold_table
from jaxslu.slu.scores import Mark, intent_f1s, intent_outcomes, score, slot_f1s, slot_outcomes

if TYPE_CHECKING:
    from jaxslu.slu.evaluation import SluEvaluation

METRICS = {
    "intent_accuracy": "intent accuracy",
    "slot_f1": "slot F1",
    "slot_value_f1": "slot value F1",
    "frame_accuracy": "frame accuracy",
}
WER_BANDS = {"no errors": 0, "up to 25%": 0.25, "25 to 50%": 0.5, "over 50%": float("inf")}


def summary(result: "SluEvaluation") -> Table:
    rows = []
    for view in result.marks:
        for key, name in METRICS.items():
            scores = [each.scores[view].get(key) for each in _models(result).values()]
            if scores[-1] is not None:
                rows.append([view_name(result, view), name, *map(percent, scores)])
                if result.baseline:
                    cells = gain_cells(result.gains[view][key])
                    rows[-1] += ["", ""] if scores[0] is None else cells
    header = ["input", "score, %", *_models(result)]
    header += ["gain", "95% interval"] if result.baseline else []
    findings = [f"{head.title()}: {v['verdict']}." for head, v in result.verdicts.items()]
    return Table(f"Scores on {result.rows_name}", header, rows, _notes(result), findings, labels=2)


def details(result: "SluEvaluation") -> list[Block]:
    tables = [
        _by_label(result, "F1 by intent, %", intent_f1s),
        _by_label(result, "F1 by slot, %", slot_f1s),
        _by_wer(result),
    ]
    view = "asr" if "asr" in result.marks else "transcript"
    marks, name = result.marks[view], view_name(result, view)
    if result.baseline:
        cases = changed_cases(marks, result.baseline.marks[view], name)
    else:
        cases = [wrong_cases(marks, name)]
    return [*(table for table in tables if table.rows), *_confidence(result), *cases]


def _confidence(result: "SluEvaluation") -> list[Block]:
    def by_view(outcomes: Callable[[Sequence[Mark]], Outcomes | None]) -> dict[str, Outcomes]:
        found = {view_name(result, view): outcomes(marks) for view, marks in result.marks.items()}
        return {name: own for name, own in found.items() if own}

    heads = {"intent": by_view(intent_outcomes), "slot": by_view(slot_outcomes)}
    plots = [reliability_plot(f"Reliability of {k} confidence", v) for k, v in heads.items() if v]
    return [*plots, threshold_table(heads["intent"])] if heads["intent"] else [*plots]


def _notes(result: "SluEvaluation") -> list[str]:
    scores = result.scores
    views = [view for view in result.marks if view != "nbest"]  # It has the rows of "asr".
    counts = [f"{scores[view]['rows']:,} {view_name(result, view)}" for view in views]
    wer = f" at {scores['asr']['wer']:.1%} WER" if "asr" in scores else ""
    notes = [f"{'; '.join(counts)}{wer}."]
    for head in ("intent", "slot"):
        key = f"{head}_ece"
        measured = (view for view in result.marks if key in scores[view])
        if errors := [f"{scores[view][key]:.3f} on {view_name(result, view)}" for view in measured]:
            notes.append(f"Calibration error of {head}s: {', '.join(errors)}.")
    if paired := scores.get("transcript_paired"):
        parts = (f"{name} {percent(paired[k])}" for k, name in METRICS.items() if k in paired)
        notes.append(f"On the transcripts that have a hypothesis: {', '.join(parts)}.")
    if result.simulated:
        notes.append("Simulated errors cannot show that a model withstands a real recogniser.")
    for kind, labels in result.unseen.items():
        if labels:
            notes.append(f"Counted as misses, as training had no such {kind}: {', '.join(labels)}.")
    return notes


def _by_label(result: "SluEvaluation", title: str, f1s: Callable[[Sequence[Mark]], dict]) -> Table:
    columns = {
        f"{name}, {view_name(result, view)}": f1s(each.marks[view])
        for view in result.marks
        for name, each in _models(result).items()
    }
    support = {name: n for name, (_, n) in f1s(next(iter(result.marks.values()))).items() if n}
    rows = [
        [name, f"{support[name]:,}", *(percent(c.get(name, [None])[0]) for c in columns.values())]
        for name in sorted(support, key=lambda name: (-support[name], name))
    ]
    return Table(title, ["", "count", *columns], rows)


def _by_wer(result: "SluEvaluation") -> Table:
    keys = [key for key in METRICS if key in result.scores.get("asr", ())]
    rows = []
    for band in WER_BANDS:
        for name, each in _models(result).items():
            if marks := [m for m in each.marks.get("asr", ()) if _band(m) == band]:
                scores = score(marks, on_hypotheses=True)
                rows.append(
                    [band, name, f"{len(marks):,}", *(percent(scores.get(k)) for k in keys)]
                )
    header = ["WER", "", "rows", *(METRICS[key] for key in keys)]
    return Table(f"Scores on {view_name(result, 'asr')} by WER band, %", header, rows, labels=2)


def _band(mark: Mark) -> str:
    wer = mark.reference.errors / max(len(mark.reference.said), 1)
    return next(band for band, top in WER_BANDS.items() if wer <= top)


def _models(result: "SluEvaluation") -> dict[str, "SluEvaluation"]:
    return ({"baseline": result.baseline} if result.baseline else {}) | {"model": result}


def view_name(result: "SluEvaluation", view: str) -> str:
    hypotheses = "simulated hypotheses" if result.simulated else "hypotheses"
    return {"transcript": "transcripts", "asr": hypotheses, "nbest": "n-best lists"}[view]
