import math

from jaxslu.report.blocks import Bars, Chart, Plot, Series
from jaxslu.report.figures import draw


def labels(ticks):
    return [text for _, text in ticks]


def test_points_lie_at_their_ticks_and_intervals_fit_the_axis():
    series = Series("a", [0, 0.5, 1], [10, 20, 30], [(5, 15), (20, 20), (25, 35)])
    drawn = draw(Plot("", "x", "y", [series]))
    x, y = ({text: at for at, text in ticks} for ticks in (drawn.x_ticks, drawn.y_ticks))
    assert drawn.marks["a"].points[0][:2] == (x["0"], y["10"])
    assert drawn.marks["a"].intervals[2] == (x["1"], y["25"], y["35"])
    assert (y["5"], y["35"]) == (drawn.size.height, 0)


def test_series_of_one_name_share_their_marks():
    measured, fitted = Series("a", [1], [2], line=False), Series("a", [0, 2], [3, 1], points=False)
    (marks,) = draw(Plot("", "", "", [measured, fitted])).marks.values()
    assert (len(marks.points), [len(line) for line in marks.lines]) == (1, [2])


def test_a_chart_has_whole_epochs_and_survives_a_diverged_loss():
    drawn = draw(Chart("", {"loss": [2.0, 1.0, math.nan]}))
    assert labels(drawn.x_ticks) == ["1", "2", "3"]
    assert len(drawn.marks["loss"].points) == 2


def test_bars_grow_from_zero_in_both_directions():
    drawn = draw(Bars("", "", ["one", "two"], {"a": [40, -20], "b": [10, 0]}))
    zero = {text: at for at, text in drawn.y_ticks}["0"]
    (_, top, _, up, _), (_, hangs_from, _, down, text) = drawn.marks["a"].bars
    assert (round(top + up, 1), hangs_from, text) == (zero, zero, "-20.0")
    assert math.isclose(up, 2 * down, abs_tol=0.2)
    assert labels(drawn.x_ticks) == ["one", "two"]
