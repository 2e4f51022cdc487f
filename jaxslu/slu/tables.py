"""An evaluation as the tables of the terminal and the report."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from jaxslu.report import Block, Table
from jaxslu.slu.cases import changed_cases, wrong_cases
from jaxslu.slu.scores import Mark, intent_f1s, score, slot_f1s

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
                rows.append([_view_name(result, view), name, *map(_percent, scores)])
                if result.baseline:
                    gain, low, high = (100 * x for x in result.gains[view][key].values())
                    cells = [f"{gain:+.2f}", f"[{low:+.2f}, {high:+.2f}]"]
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
    marks, name = result.marks[view], _view_name(result, view)
    if result.baseline:
        cases = changed_cases(marks, result.baseline.marks[view], name)
    else:
        cases = [wrong_cases(marks, name)]
    return [*(table for table in tables if table.rows), *cases]


def _notes(result: "SluEvaluation") -> list[str]:
    scores = result.scores
    counts = [f"{scores[view]['rows']:,} {_view_name(result, view)}" for view in result.marks]
    wer = f" at {scores['asr']['wer']:.1%} WER" if "asr" in scores else ""
    notes = [f"{'; '.join(counts)}{wer}."]
    if paired := scores.get("transcript_paired"):
        listed = (f"{name} {_percent(paired[k])}" for k, name in METRICS.items() if k in paired)
        notes.append(f"On the transcripts that have a hypothesis: {', '.join(listed)}.")
    if result.simulated:
        notes.append("Simulated errors cannot show that a model withstands a real recogniser.")
    for kind, labels in result.unseen.items():
        if labels:
            notes.append(f"Counted as misses, as training had no such {kind}: {', '.join(labels)}.")
    return notes


def _by_label(result: "SluEvaluation", title: str, f1s: Callable[[Sequence[Mark]], dict]) -> Table:
    columns = {
        f"{name}, {_view_name(result, view)}": f1s(each.marks[view])
        for view in result.marks
        for name, each in _models(result).items()
    }
    support = {name: n for name, (_, n) in f1s(next(iter(result.marks.values()))).items() if n}
    rows = [
        [name, f"{support[name]:,}", *(_percent(c.get(name, [None])[0]) for c in columns.values())]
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
                    [band, name, f"{len(marks):,}", *(_percent(scores.get(k)) for k in keys)]
                )
    header = ["WER", "", "rows", *(METRICS[key] for key in keys)]
    return Table(f"Scores on {_view_name(result, 'asr')} by WER band, %", header, rows, labels=2)


def _band(mark: Mark) -> str:
    wer = mark.reference.errors / max(len(mark.reference.said), 1)
    return next(band for band, top in WER_BANDS.items() if wer <= top)


def _models(result: "SluEvaluation") -> dict[str, "SluEvaluation"]:
    return ({"baseline": result.baseline} if result.baseline else {}) | {"model": result}


def _view_name(result: "SluEvaluation", view: str) -> str:
    hypotheses = "simulated hypotheses" if result.simulated else "hypotheses"
    return "transcripts" if view == "transcript" else hypotheses


def _percent(value: float | None) -> str:
    return "-" if value is None else f"{100 * value:.2f}"
