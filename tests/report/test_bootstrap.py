import numpy as np
import pytest

from jaxslu.report.bootstrap import estimate, resampled_sums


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
