"""An evaluation of documents as the tables of the terminal and the report."""

from typing import TYPE_CHECKING

from jaxslu.report import Block, Table
from jaxslu.report.cells import gain_cells, percent

if TYPE_CHECKING:
    from jaxslu.extraction.evaluation import ExtractionEvaluation

METRICS = {
    "evs": "entity value (EVS)",
    "rvs": "relation value (RVS)",
    "mention_f1": "mention F1",
    "span_f1": "mention F1, any type",
    "coreference_f1": "coreference F1",
    "relation_f1": "relation F1",
}


def summary(result: "ExtractionEvaluation") -> Table:
    models = {"baseline": result.baseline, "model": result}
    shown = {name: each for name, each in models.items() if each}
    rows, notes = [], []
    for view, tally in result.tallies.items():
        name, own = _view_name(result, view), tally.scores()
        columns = [each.tallies[view].scores() for each in shown.values()]
        for key in METRICS if "evs" in own else ():  # References without entities score nothing.
            if key in own:
                gains = gain_cells(result.gains[view][key]) if result.baseline else []
                rows.append([name, METRICS[key], *(percent(c.get(key)) for c in columns), *gains])
        wer = f" at {own['wer']:.1%} WER" if "wer" in own else ""
        notes.append(f"{name.capitalize()} of {own['documents']:,} documents{wer}.")
    header = ["input", "score, %", *shown, *(["gain", "95% interval"] if result.baseline else [])]
    findings = [f"{name.upper()}: {found['verdict']}." for name, found in result.verdicts.items()]
    return Table(f"Scores on {result.rows_name}", header, rows, notes, findings, labels=2)


def details(result: "ExtractionEvaluation") -> list[Block]:
    header = ["", "count", "precision", "recall", "F1"]
    tables: list[Block] = []
    for view, tally in result.tallies.items():
        for key, labels in tally.by_label.items():
            ranked = sorted(labels.items(), key=lambda item: (-item[1][0], item[0]))
            if rows := [[label, *_label_cells(*counts)] for label, counts in ranked]:
                kind = key.removesuffix("_f1").capitalize()
                tables.append(
                    Table(f"{kind}s by type, on {_view_name(result, view)}, %", header, rows)
                )
    return tables


def _label_cells(wanted: int, given: int, hits: int) -> list[str]:
    shares = (hits / total if total else None for total in (given, wanted, (wanted + given) / 2))
    return [f"{wanted:,}", *map(percent, shares)]


def _view_name(result: "ExtractionEvaluation", view: str) -> str:
    return "text" if view == "text" else "simulated " * result.simulated + "hypotheses"
