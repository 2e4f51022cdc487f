import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jaxslu import crf
from tests.crf import oracle
from tests.crf.cases import (
    BIO,
    ROWS,
    SCALES,
    TAGS,
    assert_gradient,
    assert_marginal_loss,
    marginal_loss,
    one_row,
    random_case,
    with_gradient,
)

ONES = np.ones(ROWS, np.float32)
log_partition = with_gradient(lambda case: (case.call(crf.log_partition), None))
nll = with_gradient(lambda case: (case.call(crf.nll, case.allowed), None))


def test_the_oracle_agrees_with_listing_every_path():
    case = random_case(0, forbidden=0.1)
    answer = case.answer()
    for row, (paths, scores) in enumerate(case.rows(oracle.every_path)):
        chances = oracle.probabilities(scores)
        marginals = np.tensordot(chances, paths[..., None] == range(TAGS), 1)
        moves = np.zeros((TAGS, TAGS))
        np.add.at(moves, (paths[:, :-1], paths[:, 1:]), chances[:, None])
        assert answer.log_partition[row] == pytest.approx(oracle.logsumexp(scores))
        np.testing.assert_allclose(answer.marginals[row, : len(marginals)], marginals, atol=1e-12)
        np.testing.assert_allclose(answer.moves[row], moves, atol=1e-12)


@settings(max_examples=400, deadline=None, derandomize=True, database=None)
@given(st.integers(0, 2**32), st.sampled_from(SCALES), st.sampled_from([0, 0.1, 0.4, 1]))
def test_marginal_nll_matches_the_oracle(seed, scale, forbidden):
    assert_marginal_loss(random_case(seed, scale, forbidden))


def test_the_guard_misses_nothing_near_the_edge_of_underflow():
    """One real row a batch, or another row's fallback would hide a miss."""
    rng, fallbacks = np.random.default_rng(0), []
    for seed in range(1000):
        case = random_case(seed, rng.uniform(15, 70))
        moves = np.where(rng.random((TAGS, TAGS)) < 0.4, -np.inf, case.transitions * rng.random())
        case.lengths[1:] = 0
        fallbacks.append(assert_marginal_loss(case._replace(transitions=moves.astype(np.float32))))
    assert 0.1 < np.mean(fallbacks) < 0.9


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("forbidden", [0, 0.3])
def test_log_partition_matches_the_oracle(scale, forbidden):
    case = random_case(1, scale, forbidden)
    value, gradient, _ = log_partition(case, ONES)
    answer = case.answer()
    np.testing.assert_allclose(value, answer.log_partition, 1e-5, 1e-5 * case.size)
    assert_gradient(gradient, answer[1:], ONES, case.tolerance)


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("forbidden", [0, 0.2])
def test_nll_is_the_marginal_loss_of_one_path(scale, forbidden):
    case = random_case(2, scale, forbidden)
    tags = case.allowed.argmax(-1).astype(np.int32)
    expected, slopes, _ = marginal_loss(case._replace(allowed=tags[..., None] == range(TAGS)), ONES)
    tags[np.isnan(case.emissions[..., 0])] = -100
    loss, gradient, _ = nll(case._replace(allowed=tags), ONES)
    np.testing.assert_allclose(loss, expected, 1e-5, 1e-5 * case.size)
    assert loss.min() >= 0
    for found, wanted in zip(gradient, slopes, strict=True):
        np.testing.assert_allclose(found, wanted, 0, case.tolerance, equal_nan=False)


@pytest.mark.parametrize("tag", [-1, TAGS])
def test_a_tag_out_of_range_is_an_impossible_path(tag):
    case = one_row(np.ones((2, TAGS)))
    tags = np.full(case.allowed.shape[:2], tag, np.int32)
    loss, gradient, _ = nll(case._replace(allowed=tags), ONES)
    assert loss.tolist() == [np.inf] + [0] * (ROWS - 1)
    assert not any(np.any(part) for part in gradient)


STAY = crf.Constraints(np.where(np.eye(TAGS), 0, -np.inf).astype(np.float32), BIO.end, BIO.end)


@pytest.mark.parametrize(
    "lead", [[-200, 60, 60, 60, 60], [60, 60, 60, 60, -200], [-150, 110, 110, 110, -150]]
)
def test_a_path_that_looks_hopeless_and_wins(lead):
    assert assert_marginal_loss(one_row(np.outer(lead, [0, 1, 0]), STAY, [True, False, True]))


@pytest.mark.parametrize("gap", [50, 500, 5e4])
def test_a_mask_that_forces_the_least_likely_path(gap):
    case = one_row(np.tile([gap, 0, -gap], (5, 1)), allowed=[False, False, True])
    case.transitions[2, 2] = -gap
    assert_marginal_loss(case)


def test_a_row_with_no_path_leaves_the_others_alone():
    case = random_case(3)
    loss, gradient, _ = marginal_loss(case, ONES)
    case.allowed[0, 2] = False
    spoilt, slopes, _ = marginal_loss(case, ONES)
    assert spoilt[0] == np.inf
    assert not slopes[0][0].any()
    np.testing.assert_allclose(spoilt[1:], loss[1:], atol=1e-5)
    np.testing.assert_allclose(slopes[0][1:], gradient[0][1:], atol=1e-5)


def test_nan_in_a_real_step_shows_in_its_own_row_only():
    case = random_case(3)
    loss = marginal_loss(case, ONES)[0]
    case.emissions[0, 1, 1] = np.nan
    spoilt = marginal_loss(case, ONES)[0]
    assert np.isnan(spoilt[0])
    np.testing.assert_allclose(spoilt[1:], loss[1:], atol=1e-5)


def test_a_forbidden_move_has_no_gradient():
    case = one_row(np.ones((3, TAGS)), BIO, [[1, 0, 0], [1, 1, 1], [1, 1, 1]])
    assert not assert_marginal_loss(case)
    assert marginal_loss(case, ONES)[1][1][0, 2] == 0


@pytest.mark.parametrize(("first", "expected"), [([1, 1, 0], np.log(1.5)), ([1, 1, 1], 0)])
def test_closed_forms(first, expected):
    case = one_row(np.zeros((2, TAGS)), allowed=[first, [1, 1, 1]])
    assert marginal_loss(case, ONES)[0][0] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("slow", [False, True])
def test_ten_thousand_steps(slow):
    """The second row repeats one step, so that its roundings all lean the same way."""
    case = random_case(4, shape=(2, 10_000, TAGS))
    case.emissions[1], case.allowed[1, 1:], case.lengths[1] = [0.3, -0.7, 0.1], True, 10_000
    if slow:
        case.transitions[0, 1] = -np.inf
        case.emissions[0, :2] = [[300, 0, 0], [0, 300, 0]]
    assert assert_marginal_loss(case) == slow


def test_one_tag_and_one_step():
    assert_marginal_loss(random_case(5, shape=(3, 1, 1)))


@pytest.mark.parametrize("forbidden", [-np.inf, -1e4])
@pytest.mark.parametrize("lead", [30, 60])
def test_confident_emissions_under_bio_rules_stay_on_the_fast_path(lead, forbidden):
    """Half of the peaks are on I tags that nothing before them leads to."""
    rng = np.random.default_rng(6)
    rules = crf.bio_constraints(["O", *(f"{role}-{n}" for n in range(30) for role in "BI")])
    case = random_case(6, shape=(8, 12, 61))
    peaks = rng.integers(61, size=(8, 12, 1)) == range(61)
    labels = np.repeat(2 * rng.integers(30, size=(8, 6)), 2, 1) + [1, 2] * 6
    case = case._replace(
        emissions=3 * case.emissions + np.float32(lead) * peaks,
        transitions=case.transitions + np.maximum(rules.transitions, forbidden),
        start=case.start + rules.start,
        allowed=(labels[..., None] == range(61)) | (rng.random((8, 12, 1)) < 0.3),
    )
    assert not assert_marginal_loss(case)
