"""A study's results as tables and figures."""

import math

from jaxslu.report.blocks import Bars, Block, Plot, Series, Table, percent
from jaxslu.studies.findings import AUTO, NEURAL, Analysis, Results, System, analyse
from jaxslu.studies.published import PUBLISHED
from jaxslu.tasks.bootstrap import Estimate
from jaxslu.tasks.tables import NO_INTERVALS, SIMULATED

NAMES = {
    "evs": "EVS",
    "rvs": "RVS",
    "intent_accuracy": "intent accuracy",
    "slot_value_f1": "slot value F1",
}
COSTS = {
    "other_marks": "lost with only periods and commas",
    "commas": "then lost without commas",
    "boundaries": "then lost with automatic periods",
    "won_back": "of Auto Period's loss, won back by Neural",
}
_BARS_WER = 0.108  # The bars show the transcript and the recogniser nearest to this.


def tables(results: Results) -> list[Table]:
    """What the terminal shows."""
    systems, model, baseline = results.recognisers, results.model, results.baseline
    found = [_scores("Scores: ", systems, model)._replace(notes=_notes(results))]
    found += [_fits("Fit: ", model), _costs("Punctuation: ", model)]
    if baseline:
        found.append(_scores("Baseline: ", systems, baseline))
        found += [_fits("Baseline: ", baseline), _costs("Baseline: ", baseline)]
    for metric, gains in (results.gains or {}).items():
        title = f"Gain in {NAMES[metric]} over the baseline, in points, with 95% intervals"
        cells = {name: [_cell(gain, "+z.1f", 100) for gain in own] for name, own in gains.items()}
        found.append(_by_recogniser(title, systems, cells))
    return [table for table in found if table.rows]


def blocks(results: Results) -> list[Block]:
    """What the page shows."""
    first, *others = tables(results)
    plots = [_plot(results, metric) for metric in results.model.scores]
    if results.task != "extraction":
        return [first, *plots, *others]
    systems = [System("real" if wer else "transcript", False, wer) for wer in PUBLISHED.wer[:, 0]]
    note = "BBN's SERIF on 946 ACE news articles. Compare relative losses, not the scores."
    published = _scores("Published: ", systems, analyse(PUBLISHED))._replace(notes=[note])
    return [first, _bars(results), *plots, *others, published]


def _by_recogniser(title: str, systems: list[System], columns: dict[str, list[str]]) -> Table:
    rows = [
        [system.name, percent(system.wer, 1), *cells]
        for system, *cells in zip(systems, *columns.values(), strict=True)
    ]
    return Table(title, ["recogniser", "WER", *columns], rows)


def _scores(prefix: str, systems: list[System], analysis: Analysis) -> Table:
    metrics = analysis.scores.values()
    columns = {
        name: [
            " / ".join(percent(score.value, 1) for score in own)
            for own in zip(*(curves[name] for curves in metrics), strict=True)
        ]
        for name in next(iter(metrics))
    }
    title = f"{prefix}{' / '.join(NAMES[metric] for metric in analysis.scores)}, %"
    return _by_recogniser(title, systems, columns)


def _fits(prefix: str, analysis: Analysis) -> Table:
    rows = [
        [NAMES[metric], name, _cell(p, ".3f"), _cell(w, "z.2f"), _cell(r2, ".3f")]
        for metric, fits in analysis.fits.items()
        for name, (p, w, r2) in fits.items()
    ]
    notes = ["The brackets hold 95% intervals. A score that starts at or below 0 has no fit."]
    if "evs" in analysis.fits:
        fits = {NAMES[key]: own[AUTO] for key, own in analyse(PUBLISHED).fits.items()}
        listed = (f"{k} p = {own.p.value:.3f}, w = {own.w.value:.2f}" for k, own in fits.items())
        notes.append(f"The published table gives, for {AUTO}: {'; '.join(listed)}.")
    title = f"{prefix}score / best score on the transcript = p (1 - w WER)"
    return Table(title, ["", "", "p", "w", "R²"], rows, notes, labels=2)


def _costs(prefix: str, analysis: Analysis) -> Table:
    published, header = analyse(PUBLISHED).costs, [""]
    rows = [[text] for key, text in COSTS.items() if key in analysis.costs.get("evs", ())]
    for metric, own in analysis.costs.items():
        header += [NAMES[metric], "published"]
        for row, (key, cost) in zip(rows, own.items(), strict=True):
            theirs = published[metric].get(key)
            row += [_cell(cost, "z.1f", 100), percent(theirs.value, 1) if theirs else "-"]
    return Table(f"{prefix}share of the score, over all recognisers, %", header, rows)


def _cell(number: Estimate, form: str, scale: float = 1) -> str:
    value, low, high = (
        None if x is None or math.isnan(x) else format(scale * x, form) for x in number
    )
    return f"{value} [{low}, {high}]" if value and low and high else value or "-"


def _notes(results: Results) -> list[str]:
    is_extraction, curves = results.task == "extraction", next(iter(results.model.scores.values()))
    notes = [f"{results.rows:,} {'documents' if is_extraction else 'utterances'}."]
    if results.rows_left_out:
        notes[0] += f" {results.rows_left_out:,} more were not heard by every recogniser."
    if next(iter(curves.values()))[0].low is None:
        notes.append(NO_INTERVALS)
    if any(system.simulated for system in results.recognisers):
        notes.append(SIMULATED)
    for name, flag in {AUTO: "auto_period", NEURAL: "punctuation"}.items():
        if is_extraction and name not in curves:
            notes.append(f"The condition {name} needs --{flag}.")
    return notes


def _bars(results: Results) -> Bars:
    wers, scores = [system.wer for system in results.recognisers], results.model.scores
    nearest = min(range(1, len(wers)), key=lambda at: abs(wers[at] - _BARS_WER))
    groups = [(metric, at) for metric in scores for at in (0, nearest)]
    series = {
        k: [100 * scores[metric][k][at].value for metric, at in groups] for k in scores["evs"]
    }
    names = [f"{NAMES[metric]} at {wers[at]:.1%} WER" for metric, at in groups]
    return Bars("Scores by punctuation", "score, %", names, series)


def _plot(results: Results, metric: str) -> Plot:
    wers = [100 * system.wer for system in results.recognisers]
    series = _series(results.model, metric, wers)
    if results.task != "extraction" and results.baseline and metric in results.baseline.scores:
        series += [own._replace(name="Baseline") for own in _series(results.baseline, metric, wers)]
    intervals = ", with 95% intervals" if series[0].intervals else ""
    note = f"Points are measured{intervals}; lines are the fits."
    return Plot(f"{NAMES[metric]} against WER", "WER, %", f"{NAMES[metric]}, %", series, [note])


def _series(analysis: Analysis, metric: str, wers: list[float]) -> list[Series]:
    """Each condition's scores and, if it has one, its fit."""
    curves, series = analysis.scores[metric], []
    best = next(iter(curves.values()))[0].value
    for name, (p, w, _) in analysis.fits[metric].items():
        values = [100 * score.value for score in curves[name]]
        ends = [(100 * a, 100 * b) for _, a, b in curves[name] if a is not None and b is not None]
        series.append(Series(name, wers, values, ends, line=False))
        if not math.isnan(w.value):
            fitted = [best * p.value * (100 - w.value * wer) for wer in wers]
            series.append(Series(name, wers, fitted, points=False))
    return series
