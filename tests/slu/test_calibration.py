import numpy as np
import pytest

from jaxslu.slu import nbest
from jaxslu.slu.calibration import Calibration, softmax
from jaxslu.slu.decoding import Tagging
from jaxslu.tasks.calibration import Curve
from jaxslu.tasks.reliability import Outcomes

TRUTH = Calibration(1.5, 0.5, 2.0, 0.6, -0.4)


def test_fitting_finds_the_calibration_that_made_the_data():
    rng, size = np.random.default_rng(0), 20_000
    logits = rng.normal(0, 4, (size, 4)).astype("f")
    lengths, novel = rng.integers(1, 20, size), rng.random(size) < 0.4
    hits = rng.random(size) < softmax(TRUTH.intent_logits(logits, lengths, novel)).max(axis=1)
    posteriors = rng.beta(2, 0.5, size)
    slots = Outcomes(posteriors, rng.random(size) < TRUTH.slot_confidence(posteriors))
    found = Calibration.fit(logits, lengths, novel, hits)._replace(
        **Curve.fit(slots).to_json("slot")
    )
    assert found == pytest.approx(TRUTH, abs=0.15)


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
