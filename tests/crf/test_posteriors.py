import itertools

import jax
import numpy as np
import pytest

from jaxslu import crf
from tests.crf import oracle
from tests.crf.cases import BIO, ROWS, SCALES, TAGS, TIME, one_row, random_case, with_gradient

CASES = pytest.mark.parametrize(
    "case",
    [
        pytest.param(random_case(seed, scale, forbidden), id=f"{scale}-{forbidden}")
        for seed, (scale, forbidden) in enumerate(itertools.product(SCALES, [0, 0.3]))
    ],
)
# Every span and labelling, and some that are empty or leave the row.
SPANS = np.array(list(itertools.product(range(-1, TIME), range(TIME + 2), *[range(TAGS)] * 3)))


def in_every_row(spans):
    return crf.Spans(*np.tile(spans.T[:, None], (1, ROWS, 1)).astype(np.int32))


def entropies(case):
    chances = [oracle.probabilities(scores) for _, scores in case.rows(oracle.every_path)]
    return np.array([-(p[p > 0] * np.log(p[p > 0])).sum() for p in chances])


def span_chance(paths, chances, begin, end, first, inside, last):
    if not 0 <= begin < end <= paths.shape[1]:
        return 0
    tags = [first, *[inside] * (end - begin - 2), last][: end - begin]
    matches = (paths[:, begin:end] == tags).all(1) & (paths[:, end : end + 1] != inside).all(1)
    return chances[matches].sum()


def span_chances(case, spans):
    rows = [(paths, oracle.probabilities(scores)) for paths, scores in case.rows(oracle.every_path)]
    return np.array([[span_chance(*row, *span) for span in spans] for row in rows])


@CASES
def test_marginals(case):
    np.testing.assert_allclose(case.call(crf.marginals), case.answer().marginals, 0, case.tolerance)


def test_marginals_under_bio_rules():
    found = one_row(np.zeros((2, TAGS)), BIO).call(crf.marginals)[0, :2]
    np.testing.assert_allclose(found, [[0.4, 0.6, 0], [0.4, 0.4, 0.2]], 1e-6)


@CASES
def test_entropy(case):
    found = case.call(crf.entropy)
    np.testing.assert_allclose(found, entropies(case), 1e-5, 1e-5 * case.size)
    assert found.min() >= 0


@CASES
def test_span_posterior(case):
    found = case.call(crf.span_posterior, in_every_row(SPANS))
    np.testing.assert_allclose(found, span_chances(case, SPANS), 0, case.tolerance)


def test_a_span_late_in_a_long_row_keeps_its_digits():
    """Before it, each of 5,000 steps all but rules out staying inside."""
    emissions = np.tile(np.float32([0, 0, -37.3]), (5008, 1))
    emissions[5000], emissions[5001:] = [0, -60, -60], [0, 0.5, 1]
    spans = crf.Spans(*np.int32([[5001], [5006], [1], [2]]))
    found = crf.span_posterior(emissions, BIO.transitions, spans, 5008)
    paths, scores = oracle.every_path(emissions[5001:], BIO.transitions, 7, BIO.start, BIO.end)
    expected = span_chance(paths, oracle.probabilities(scores), 0, 5, 1, 2, 2)
    assert found[0] == pytest.approx(expected, rel=1e-4)


SOME_SPANS = np.array([[0, 1, 1, 2, 2], [0, 5, 1, 2, 2], [1, 3, 0, 1, 2], [0, 0, 0, 0, 0]])
DERIVED = {
    "marginals": (
        lambda case: case.call(crf.marginals)[..., 1].sum(1),
        lambda case: case.answer().marginals[..., 1].sum(1),
    ),
    "entropy": (lambda case: case.call(crf.entropy), entropies),
    "spans": (
        lambda case: case.call(crf.span_posterior, in_every_row(SOME_SPANS)).sum(1),
        lambda case: span_chances(case, SOME_SPANS).sum(1),
    ),
}


@pytest.mark.parametrize("name", DERIVED)
def test_gradients_match_finite_differences(name):
    function, reference = DERIVED[name]
    run = with_gradient(lambda case: (function(case), None))
    for seed, forbidden in enumerate([0, 0.2, 0.2, 0.5, 1]):
        case, rng = random_case(seed, 1, forbidden), np.random.default_rng(seed)
        gradient = jax.device_get(run(case, np.ones(ROWS, np.float32))[1])
        for field, slope in zip(case._fields, gradient, strict=False):
            step = 1e-6 * rng.normal(size=slope.shape)
            above, below = (
                reference(case._replace(**{field: getattr(case, field) + change})).sum()
                for change in (step, -step)
            )
            assert (slope * step).sum() == pytest.approx((above - below) / 2, abs=1e-10)
