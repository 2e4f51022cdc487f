"""The report as one self-contained HTML page, without scripts."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import jinja2

from jaxslu.report.blocks import Block, Chart

WIDTH, HEIGHT = 250, 130  # Of a chart's plotting area.


def render_page(title: str, blocks: Sequence[Block], settings: dict[str, Any]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("jaxslu.report", "."),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    # Neighbouring blocks of one kind share a section, so that charts sit side by side.
    sections = [(kind.__name__, list(group)) for kind, group in itertools.groupby(blocks, type)]
    return environment.get_template("page.html").render(
        title=title, sections=sections, settings=settings, plot=_plot, width=WIDTH, height=HEIGHT
    )


def _plot(chart: Chart) -> dict[str, Any]:
    """The chart in SVG coordinates, on an axis of round numbers."""
    values = [value for series in chart.series.values() for value in series]
    rough = (max(values) - min(values)) / 4 or 1
    power = 10 ** math.floor(math.log10(rough))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough)
    low = math.floor(min(values) / step)
    high = max(math.ceil(max(values) / step), low + 1)
    epochs = max(map(len, chart.series.values()))

    def x(epoch: int) -> float:
        return round(WIDTH * (epoch - 0.5) / epochs, 1)

    def y(value: float) -> float:
        return round(HEIGHT * (high - value / step) / (high - low), 1)

    return {
        "lines": {
            name: [(x(epoch), y(value), value) for epoch, value in enumerate(series, 1)]
            for name, series in chart.series.items()
        },
        "y_ticks": [(y(at * step), f"{at * step:g}") for at in range(low, high + 1)],
        "x_ticks": [(x(epoch), epoch) for epoch in range(1, epochs + 1, math.ceil(epochs / 8))],
    }
