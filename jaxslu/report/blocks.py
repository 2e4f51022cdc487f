"""The parts that a report is made of. They hold plain text, never markup."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()
    findings: Sequence[str] = ()  # Conclusions, shown more prominently than notes.
    labels: int = 1  # This many columns are names; the rest are numbers.


class Chart(NamedTuple):
    title: str
    series: dict[str, list[float]]  # One value an epoch.


class Series(NamedTuple):
    """Series of one name share a colour, such as measured points and the line fitted to them."""

    name: str
    x: Sequence[float]
    y: Sequence[float]
    intervals: Sequence[tuple[float, float]] = ()  # Of each y: its low and high end.
    points: bool = True
    line: bool = True


class Plot(NamedTuple):
    title: str
    x_title: str
    y_title: str
    series: Sequence[Series]
    notes: Sequence[str] = ()


class Bars(NamedTuple):
    title: str
    y_title: str
    groups: Sequence[str]
    series: Mapping[str, Sequence[float]]  # One value a group.
    notes: Sequence[str] = ()


class Token(NamedTuple):
    text: str
    is_error: bool = False  # The recogniser got this word wrong.


class Line(NamedTuple):
    """An utterance as someone read it: runs of words, each with its label or None."""

    name: str
    runs: list[tuple[list[Token], str | None]]
    label: str | None
    is_right: bool | None = None


Case = list[Line]


class Cases(NamedTuple):
    title: str
    cases: list[Case]
    notes: Sequence[str] = ()


Block = Table | Chart | Plot | Bars | Cases


def percent(value: float | None, places: int = 2) -> str:
    return "-" if value is None or math.isnan(value) else f"{100 * value:.{places}f}"
