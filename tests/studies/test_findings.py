import numpy as np
import pytest

from jaxslu.studies.findings import ALL, AUTO, NEURAL, Grid, analyse, fit
from jaxslu.studies.published import PUBLISHED

WERS = np.array([[0, 0], [0.1, 0.12], [0.3, 0.28]])


@pytest.mark.parametrize(
    ("metric", "p", "w", "commas"), [("evs", 0.865, 2, 0.095), ("rvs", 0.75, 1.7, 0.15)]
)
def test_the_published_table_gives_the_published_findings(metric, p, w, commas):
    found = analyse(PUBLISHED)
    fitted = found.fits[metric][AUTO]
    assert fitted.p.value == pytest.approx(p, abs=0.006)
    assert fitted.w.value == pytest.approx(w, abs=0.03)
    assert found.costs[metric]["commas"].value == pytest.approx(commas, abs=0.01)


def test_each_draw_is_fitted_as_numpy_fits_it():
    relative = np.array([[0.9, 0.8], [0.8, 0.5], [0.3, 0.4]])
    found = fit(WERS, relative)
    for draw in range(2):
        x, y = WERS[:, draw], relative[:, draw]
        slope, p = np.polyfit(x, y, 1)
        expected = p, -slope / p, np.corrcoef(x, y)[0, 1] ** 2
        assert [own[draw] for own in found] == pytest.approx(expected)


def test_the_share_won_back_is_of_what_auto_period_loses():
    best = 0.6 - WERS
    costs = analyse(Grid(WERS, {"evs": {ALL: best, AUTO: best - 0.1, NEURAL: best - 0.025}})).costs
    assert costs["evs"]["won_back"].value == pytest.approx(0.75)


@pytest.mark.parametrize(("wers", "scores"), [(WERS, -0.1 - WERS), (0 * WERS, 0.5 - WERS)])
def test_a_negative_score_or_a_single_error_rate_has_no_fit(wers, scores):
    fitted = analyse(Grid(wers, {"evs": {ALL: scores}})).fits["evs"][ALL]
    assert np.isnan(fitted.w).all()


def test_nothing_is_won_back_of_a_loss_that_some_sample_lacks():
    best = 0.6 - WERS
    curves = {ALL: best, AUTO: best - [0.001, -0.01], NEURAL: best - 0.1}
    assert np.isnan(analyse(Grid(WERS, {"evs": curves})).costs["evs"]["won_back"].value)
