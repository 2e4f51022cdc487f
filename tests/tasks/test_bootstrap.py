import numpy as np
import pytest

from jaxslu.tasks import bootstrap
from jaxslu.tasks.bootstrap import Estimate, resampled_sums
from jaxslu.tasks.verdict import Verdict


@pytest.mark.parametrize("most", [10_000, 1000])
def test_the_interval_of_a_mean_is_the_textbook_one(monkeypatch, most):
    monkeypatch.setattr(bootstrap, "MOST_GROUPS", most)
    sums = resampled_sums(np.stack([np.arange(2500) % 2, np.ones(2500)], axis=1), range(2500))
    margin = 1.96 * 0.5 / 50
    expected = (0.5, 0.5 - margin, 0.5 + margin)
    assert Estimate.of(sums[:, 0] / sums[:, 1]) == pytest.approx(expected, abs=0.002)


def test_separate_calls_are_paired_and_groups_stay_whole():
    counts = np.arange(6.0)[:, None]
    twice = resampled_sums(np.repeat(counts, 2, axis=0), list("aabbccddeeff"))
    assert Estimate.of(twice[:, 0] - 2 * resampled_sums(counts, range(6))[:, 0]) == (0, 0, 0)


@pytest.mark.parametrize("sign", [1, -1])
def test_one_group_gives_no_interval_and_no_verdict(sign):
    gain = Estimate.of(sign * resampled_sums(np.full((3, 1), 0.25), list("aaa"))[:, 0])
    assert gain == (sign * 0.75, None, None)
    assert str(Verdict(gain, gain, None, 0.01, simulated=False)) == "needs more rows"


def test_a_fall_in_the_veto_withholds_the_verdict():
    up, down = Estimate(0.1, 0.05, 0.15), Estimate(-0.01, -0.1, 0.1)
    for veto, verdict in [(up, "more robust"), (down, "too close to tell")]:
        assert str(Verdict(up, up, veto, 0.01, simulated=False)) == verdict
