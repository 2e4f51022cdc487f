"""A study's results as tables and figures."""

from collections.abc import Callable
from typing import Any

from jaxslu.report import Bars, Block, Plot, Series, Table
from jaxslu.report.cells import percent
from jaxslu.studies.findings import AUTO, NEURAL, analyse
from jaxslu.studies.published import PUBLISHED

Results = dict[str, Any]  # As in study.json.
Number = dict[str, Any]  # "value", "low" and "high", any of which may be None.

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
    recognisers = results["recognisers"]
    found = [_scores("", recognisers, results)._replace(notes=_notes(results))]
    found += [_fits("", results), _costs("", results)]
    if baseline := results.get("baseline"):
        found += [_scores("Baseline: ", recognisers, baseline)]
        found += [_fits("Baseline: ", baseline), _costs("Baseline: ", baseline)]
        found += [_gains(results, metric) for metric in results["gains"]]
    return [table for table in found if table.rows]


def blocks(results: Results) -> list[Block]:
    """What the page shows."""
    first, *others = tables(results)
    plots = [_plot(results, metric) for metric in results["scores"]]
    if results["task"] != "extraction":
        return [first, *plots, *others]
    systems = [{"name": "real" if wer else "transcript", "wer": wer} for wer in PUBLISHED.wer[:, 0]]
    note = "BBN's SERIF on 946 ACE news articles. Compare relative losses, not the scores."
    published = _scores("Published: ", systems, analyse(PUBLISHED))._replace(notes=[note])
    return [first, _bars(results), *plots, *others, published]


def _by_recogniser(
    title: str, recognisers: list[Results], conditions: list[str], cell: Callable[[str, int], str]
) -> Table:
    rows = [
        [each["name"], percent(each["wer"], 1), *(cell(name, at) for name in conditions)]
        for at, each in enumerate(recognisers)
    ]
    return Table(title, ["recogniser", "WER", *conditions], rows)


def _scores(prefix: str, recognisers: list[Results], analysed: Results) -> Table:
    scores = analysed["scores"]

    def cell(name: str, at: int) -> str:
        return " / ".join(percent(curves[name][at]["value"], 1) for curves in scores.values())

    title = f"{prefix or 'Scores: '}{' / '.join(NAMES[metric] for metric in scores)}, %"
    return _by_recogniser(title, recognisers, list(next(iter(scores.values()))), cell)


def _gains(results: Results, metric: str) -> Table:
    gains = results["gains"][metric]
    title = f"Gain in {NAMES[metric]} over the baseline, in points, with 95% intervals"
    return _by_recogniser(
        title,
        results["recognisers"],
        list(gains),
        lambda name, at: _cell(gains[name][at], "+z.1f", 100),
    )


def _fits(prefix: str, analysed: Results) -> Table:
    rows = [
        [
            NAMES[metric],
            name,
            _cell(fit["p"], ".3f"),
            _cell(fit["w"], "z.2f"),
            _cell(fit["r2"], ".3f"),
        ]
        for metric, fits in analysed["fits"].items()
        for name, fit in fits.items()
    ]
    notes = ["The brackets hold 95% intervals. A score that starts at or below 0 has no fit."]
    if "evs" in analysed["fits"]:
        fits = {NAMES[key]: own[AUTO] for key, own in analyse(PUBLISHED)["fits"].items()}
        listed = (
            f"{k} p = {v['p']['value']:.3f}, w = {v['w']['value']:.2f}" for k, v in fits.items()
        )
        notes.append(f"The published table gives, for {AUTO}: {'; '.join(listed)}.")
    title = f"{prefix or 'Fit: '}score / best score on the transcript = p (1 - w WER)"
    return Table(title, ["", "", "p", "w", "R²"], rows, notes, labels=2)


def _costs(prefix: str, analysed: Results) -> Table:
    costs, published = analysed["costs"], analyse(PUBLISHED)["costs"]
    rows = [[text] for key, text in COSTS.items() if key in costs.get("evs", ())]
    header = [""]
    for metric, own in costs.items():
        header += [NAMES[metric], "published"]
        for row, (key, cost) in zip(rows, own.items(), strict=True):
            row += [
                _cell(cost, "z.1f", 100),
                percent(published[metric].get(key, {}).get("value"), 1),
            ]
    return Table(
        f"{prefix or 'Punctuation: '}share of the score, over all recognisers, %", header, rows
    )


def _cell(number: Number, form: str, scale: float = 1) -> str:
    value, low, high = (x if x is None else format(scale * x, form) for x in number.values())
    return f"{value} [{low}, {high}]" if value and low and high else value or "-"


def _notes(results: Results) -> list[str]:
    is_extraction = results["task"] == "extraction"
    notes = [f"{results['rows']:,} {'documents' if is_extraction else 'utterances'}."]
    if results["rows_left_out"]:
        notes[0] += f" {results['rows_left_out']:,} more were not heard by every recogniser."
    curve, *_ = next(iter(results["scores"].values())).values()
    if curve[0]["low"] is None:
        notes.append("No intervals: one text, or one group, leaves nothing to resample.")
    if any(each["simulated"] for each in results["recognisers"]):
        notes.append("Simulated errors cannot show that a model withstands a real recogniser.")
    for name, flag in {AUTO: "auto_period", NEURAL: "punctuation"}.items():
        if is_extraction and name not in results["scores"]["evs"]:
            notes.append(f"The condition {name} needs --{flag}.")
    return notes


def _bars(results: Results) -> Bars:
    wers = [each["wer"] for each in results["recognisers"]]
    nearest = min(range(1, len(wers)), key=lambda at: abs(wers[at] - _BARS_WER))
    groups = [(metric, at) for metric in results["scores"] for at in (0, nearest)]
    series = {
        name: [100 * results["scores"][metric][name][at]["value"] for metric, at in groups]
        for name in results["scores"]["evs"]
    }
    names = [f"{NAMES[metric]} at {wers[at]:.1%} WER" for metric, at in groups]
    return Bars("Scores by punctuation", "score, %", names, series)


def _plot(results: Results, metric: str) -> Plot:
    wers = [100 * each["wer"] for each in results["recognisers"]]
    curves = _curves(results, metric)
    if results["task"] != "extraction" and metric in results.get("gains", ()):
        curves |= {"Baseline": _curves(results["baseline"], metric).popitem()[1]}
    series = []
    for name, (scores, line) in curves.items():
        values = [100 * score["value"] for score in scores]
        intervals = [(100 * s["low"], 100 * s["high"]) for s in scores if s["low"] is not None]
        series.append(Series(name, wers, values, intervals, line=False))
        if line:
            fitted = [line[0] * (100 - line[1] * wer) for wer in wers]
            series.append(Series(name, wers, fitted, points=False))
    note = f"Points are measured{', with 95% intervals' if intervals else ''}; lines are the fits."
    return Plot(f"{NAMES[metric]} against WER", "WER, %", f"{NAMES[metric]}, %", series, [note])


def _curves(
    analysed: Results, metric: str
) -> dict[str, tuple[list[Number], tuple[float, float] | None]]:
    """Each condition's scores and, if it has a fit, the fitted score at no errors with w."""
    scores = analysed["scores"][metric]
    best = next(iter(scores.values()))[0]["value"]
    curves = {}
    for name, fit in analysed["fits"][metric].items():
        p, w = fit["p"]["value"], fit["w"]["value"]
        curves[name] = scores[name], None if w is None else (best * p, w)
    return curves
