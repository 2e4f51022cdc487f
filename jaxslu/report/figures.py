"""Lays figures out in SVG coordinates, on axes of round numbers."""

import dataclasses
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from jaxslu.report.blocks import Bars, Chart, Plot, Series

Tick = tuple[float, str]


class Size(NamedTuple):
    """Of the plotting area."""

    width: int
    height: int


_CHART, _PLOT, _BARS = Size(250, 130), Size(400, 250), Size(880, 220)
_GROUP_FILL = 0.8  # The share of a group's room that its bars take.


@dataclasses.dataclass
class Marks:
    """All that is drawn in one colour. The texts are the values, for people."""

    lines: list[list[tuple[float, float]]] = dataclasses.field(default_factory=list)
    points: list[tuple[float, float, str]] = dataclasses.field(default_factory=list)
    intervals: list[tuple[float, float, float]] = dataclasses.field(default_factory=list)
    bars: list[tuple[float, float, float, float, str]] = dataclasses.field(default_factory=list)


class Drawing(NamedTuple):
    size: Size
    x_title: str
    y_title: str
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    marks: Mapping[str, Marks]


class _Axis:
    """Takes the span of `values`, widened to round numbers, to the pixels `first` to `last`."""

    def __init__(self, values: Iterable[float], first: int, last: int, finest: float = 0) -> None:
        finite = [value for value in values if math.isfinite(value)] or [0]
        rough = max((max(finite) - min(finite)) / 6, finest) or 1
        power = 10 ** math.floor(math.log10(rough))
        self._step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough)
        self._low = math.floor(round(min(finite) / self._step, 6))
        self._high = max(math.ceil(round(max(finite) / self._step, 6)), self._low + 1)
        self._first, self._last = first, last

    def __call__(self, value: float) -> float:
        share = (value / self._step - self._low) / (self._high - self._low)
        return round(self._first + share * (self._last - self._first), 1)

    def ticks(self) -> list[Tick]:
        values = (at * self._step for at in range(self._low, self._high + 1))
        return [(self(value), f"{value:g}") for value in values]


def draw(figure: Chart | Plot | Bars) -> Drawing:
    if isinstance(figure, Bars):
        return _draw_bars(figure)
    if isinstance(figure, Plot):
        return _draw_plot(figure, _PLOT)
    series = [Series(name, range(1, len(y) + 1), y) for name, y in figure.series.items()]
    return _draw_plot(Plot(figure.title, "epoch", "", series), _CHART, finest_x=1)


def _draw_plot(plot: Plot, size: Size, finest_x: float = 0) -> Drawing:
    ends = [end for series in plot.series for interval in series.intervals for end in interval]
    x = _Axis((value for series in plot.series for value in series.x), 0, size.width, finest_x)
    y = _Axis([*ends, *(value for series in plot.series for value in series.y)], size.height, 0)
    marks: dict[str, Marks] = defaultdict(Marks)
    for series in plot.series:
        own = marks[series.name]
        # A value that is not a number, such as a loss that diverged, has no place on an axis.
        pairs = [(a, b) for a, b in zip(series.x, series.y, strict=True) if math.isfinite(a + b)]
        if series.line:
            own.lines.append([(x(a), y(b)) for a, b in pairs])
        if series.points:
            own.points += [(x(a), y(b), f"{b:.4g} at {a:.4g}") for a, b in pairs]
        if series.intervals:
            spans = zip(series.x, series.intervals, strict=True)
            own.intervals += [(x(a), y(low), y(high)) for a, (low, high) in spans]
    return Drawing(size, plot.x_title, plot.y_title, x.ticks(), y.ticks(), marks)


def _draw_bars(bars: Bars) -> Drawing:
    y = _Axis([0, *(value for values in bars.series.values() for value in values)], _BARS.height, 0)
    room = _BARS.width / len(bars.groups)
    width = round(room * _GROUP_FILL / len(bars.series), 1)
    marks = {name: Marks() for name in bars.series}
    for place, (name, values) in enumerate(bars.series.items()):
        for group, value in enumerate(values):
            left = round(room * (group + (1 - _GROUP_FILL) / 2) + place * width, 1)
            top, bottom = sorted((y(value), y(0)))
            marks[name].bars.append((left, top, width - 2, round(bottom - top, 1), f"{value:.1f}"))
    x_ticks = [(round(room * (at + 0.5), 1), name) for at, name in enumerate(bars.groups)]
    return Drawing(_BARS, "", bars.y_title, x_ticks, y.ticks(), marks)
