import numpy as np
import pytest

from jaxslu.report.bootstrap import estimate, resampled_sums
from jaxslu.report.cells import gain_cells
from jaxslu.report.verdict import gain, robustness


def test_the_interval_of_a_mean_is_the_textbook_one():
    hits = np.arange(400) % 2
    sums = resampled_sums(np.stack([hits, np.ones(400)], axis=1))
    margin = 1.96 * 0.5 / 20
    expected = (0.5, 0.5 - margin, 0.5 + margin)
    assert estimate(sums[:, 0] / sums[:, 1]) == pytest.approx(expected, abs=0.005)


def test_separate_calls_are_paired_and_groups_stay_whole():
    counts = np.arange(6.0)[:, None]
    twice = resampled_sums(np.repeat(counts, 2, axis=0), list("aabbccddeeff"))
    assert estimate(twice[:, 0] - 2 * resampled_sums(counts)[:, 0]) == (0, 0, 0)


@pytest.mark.parametrize("sign", [1, -1])
def test_one_group_gives_no_interval_and_no_verdict(sign):
    change = gain(sign * resampled_sums(np.full((3, 1), 0.25), list("aaa"))[:, 0])
    assert change == {"gain": sign * 0.75, "low": None, "high": None}
    assert gain_cells(change) == [f"{sign * 75:+.2f}", "-"]
    assert robustness(change, change, 0.01, simulated=False) == "needs more rows"
