import numpy as np
import pytest

from jaxslu.slu import nbest
from jaxslu.slu.calibrating import fit_intents, fit_slots
from jaxslu.slu.calibration import Calibration, softmax
from jaxslu.slu.decoding import Tagging
from jaxslu.slu.reliability import Outcomes, reliability_plot, threshold_table

TRUTH = Calibration(1.5, 0.5, 2.0, 0.6, -0.4)


def test_ece_weights_each_bins_gap_by_its_answers():
    outcomes = Outcomes.of([(0.95, True), (1.0, False), (0.61, True), (0.69, False), (0.2, False)])
    assert outcomes.ece() == pytest.approx((0.95 + 0.3 + 0.2) / 5)
    assert Outcomes.of([]) is Outcomes.of([(None, True)]) is None


def test_the_reports_figures():
    views = {"heard": Outcomes.of([(0.55, at < 5) for at in range(20)] + [(0.92, True)] * 5)}
    series = reliability_plot("", views).series[0]
    assert (series.x, series.y) == (pytest.approx([55]), [25])
    rows = threshold_table(views).rows
    assert [rows[0], rows[1], rows[-1]] == [
        ["0.5", "100.0", "40.0"],
        ["0.7", "20.0", "100.0"],
        ["0.95", "0.0", "-"],
    ]


def test_fitting_finds_the_calibration_that_made_the_data():
    rng, size = np.random.default_rng(0), 20_000
    logits = rng.normal(0, 4, (size, 4)).astype("f")
    lengths, novel = rng.integers(1, 20, size), rng.random(size) < 0.4
    hits = rng.random(size) < softmax(TRUTH.intent_logits(logits, lengths, novel)).max(axis=1)
    posteriors = rng.beta(2, 0.5, size)
    slots = Outcomes(posteriors, rng.random(size) < TRUTH.slot_confidence(posteriors))
    found = Calibration(**fit_intents(logits, lengths, novel, hits), **fit_slots(slots))
    assert found == pytest.approx(TRUTH, abs=0.15)


def test_a_few_dev_rows_all_right_do_not_make_a_model_certain():
    found = Calibration(**fit_slots(Outcomes(np.full(3, 0.7), np.ones(3, bool))))
    assert 0.7 < found.slot_confidence(np.array(0.7)) < 0.85


def test_the_defaults_change_nothing():
    values = np.array([[0.0, 0.3, 1.0]], "f")
    np.testing.assert_allclose(Calibration().slot_confidence(values), values, atol=2e-6)
    assert (Calibration().intent_logits(values, np.array([9]), np.array([True])) == values).all()


def test_pooling_weights_by_rank_and_skips_empty_hypotheses():
    logits, lengths = np.array([[3.0], [0], [0], [9], [5], [7]]), np.array([1, 0, 0, 1, 1, 0])
    pooled = nbest.pool(logits, lengths, np.array([4, 1, 1]))
    assert pooled[:, 0] == pytest.approx([(3 + 9 / 2) / 1.5, 5, 0])


@pytest.mark.parametrize(
    ("confidences", "chosen"),
    [
        ([[], [], []], 0),
        ([[0.9], [0.95], []], 0),
        ([[0.5], [0.6], [0.99]], 2),
        ([[0.3], [], []], 1),
    ],
)
def test_a_later_hypothesis_needs_clearly_surer_slots(confidences, chosen):
    taggings = [[Tagging(1.0, [(0, 1, 0, value) for value in own])] for own in confidences]
    assert nbest.choose([["a"]] * 3, taggings) == chosen
