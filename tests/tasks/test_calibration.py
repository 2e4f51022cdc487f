import numpy as np
import pytest
import scipy.optimize

from jaxslu.tasks.calibration import PRIOR, Curve
from jaxslu.tasks.reliability import Outcomes, reliability_plot, threshold_table


def test_ece_weights_each_bins_gap_by_its_answers():
    outcomes = Outcomes.of([(0.95, True), (1.0, False), (0.61, True), (0.69, False), (0.2, False)])
    assert outcomes.ece() == pytest.approx((0.95 + 0.3 + 0.2) / 5)
    assert Outcomes.of([]) is Outcomes.of([(None, True)]) is None


def test_the_reports_figures():
    views = {"heard": Outcomes.of([(0.55, at < 5) for at in range(20)] + [(0.92, True)] * 5)}
    series = reliability_plot("", views).series[0]
    assert (series.x, series.y) == (pytest.approx([55]), [25])
    rows = threshold_table("", views).rows
    assert [rows[0], rows[1], rows[-1]] == [
        ["0.5", "100.0", "40.0"],
        ["0.7", "20.0", "100.0"],
        ["0.95", "0.0", "-"],
    ]


@pytest.mark.parametrize("seed", range(8))
def test_the_fit_is_as_good_as_scipys(seed):
    rng, size = np.random.default_rng(seed), 10 * 2**seed
    posteriors, truth = rng.beta(2, 0.2, size), Curve(rng.uniform(0.1, 2), rng.normal())
    hits = (rng.random(size) < truth(posteriors)) ^ (rng.random(size) < 0.03)

    def loss(x):
        sure = Curve(np.exp(x[0]), x[1])(posteriors)
        return PRIOR * np.dot(x, x) - np.log(np.where(hits, sure, 1 - sure) + 1e-4).sum()

    slope, shift = Curve.fit(Outcomes(posteriors, hits))
    best = scipy.optimize.minimize(loss, [0, 0], bounds=[(-3, 3)] * 2).fun
    assert loss([np.log(slope), shift]) < best + 0.01


def test_a_few_dev_rows_all_right_do_not_make_a_model_certain():
    assert 0.7 < Curve.fit(Outcomes(np.full(3, 0.7), np.ones(3, bool)))(np.array(0.7)) < 0.85
