import functools

import jax
import numpy as np
import pytest

from jaxslu import crf
from tests.crf import oracle
from tests.crf.cases import BIO, ROWS, SCALES, TAGS, one_row, random_case, with_gradient

K = 12  # More than a row of length 2 has paths.


def assert_paths(found, length, paths, scores, size):
    """`found` holds the best of `paths`, each once, and then nothing."""
    by_path = dict(zip(map(tuple, paths), scores, strict=True))
    best = np.concatenate([-np.sort(-scores), np.full(K, -np.inf)])[: len(found.score)]
    np.testing.assert_allclose(found.score, best, 1e-5, 1e-5 * size)
    exists = best > -np.inf
    real = [tuple(tags) for tags in found.tags[exists, :length]]
    assert len(set(real)) == len(real)
    np.testing.assert_allclose([by_path[tags] for tags in real], best[exists], 1e-5, 1e-5 * size)
    assert (found.tags[:, length:] == -1).all()
    assert (found.tags[~exists] == -1).all()


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("forbidden", [0, 0.3, 0.6])
def test_viterbi_and_top_k_find_the_best_paths(scale, forbidden):
    for seed in range(5):
        case = random_case(seed, scale, forbidden)
        best, top = jax.device_get((case.call(crf.viterbi), case.call(crf.top_k, k=K)))
        for row, listed in enumerate(case.rows(oracle.every_path)):
            for found in (part[row, None] for part in best), (part[row] for part in top):
                assert_paths(crf.Path(*found), case.lengths[row], *listed, case.size)
        assert (top.score[:, :-1] >= top.score[:, 1:]).all()


@pytest.mark.parametrize("tags", [1, 101])
def test_viterbi_with_one_tag_and_with_many(tags):
    case = random_case(0, 1, 0.1 * (tags > 1), shape=(3, 2, tags))
    best = jax.device_get(case.call(crf.viterbi))
    for row, listed in enumerate(case.rows(oracle.every_path)):
        assert_paths(crf.Path(*(part[row, None] for part in best)), case.lengths[row], *listed, 1)


@pytest.mark.parametrize("scale", [1, 1e6])
def test_no_emission_outweighs_a_constraint(scale):
    case = one_row(scale * np.array([[1, 0, 9], [0, 0, 9]]), BIO)
    assert case.call(crf.viterbi).tags[0].tolist() == [1, 2, -1, -1, -1]


def test_the_best_score_has_the_best_path_as_its_gradient():
    def best(case):
        path = case.call(crf.viterbi)
        return path.score, path.tags

    case = random_case(1, forbidden=0.4)
    scores, gradient, tags = with_gradient(best)(case, np.ones(ROWS, np.float32))
    assert -np.inf in scores.tolist()
    np.testing.assert_array_equal(gradient[0], np.asarray(tags)[..., None] == range(TAGS))


@pytest.mark.parametrize(("scale", "forbidden"), [(1, 0), (1, 0.3), (1e4, 0.1)])
def test_samples_follow_the_distribution(scale, forbidden):
    case, count = random_case(2, scale, forbidden), 4000
    drawn = jax.device_get(case.call(functools.partial(crf.sample, jax.random.key(0)), count=count))
    for row, (paths, scores) in enumerate(case.rows(oracle.every_path)):
        chances, length = oracle.probabilities(scores), case.lengths[row]
        matches = (drawn.tags[row, :, None, :length] == paths).all(-1)
        spread = np.sqrt(chances * (1 - chances) / count)
        assert (np.abs(matches.mean(0) - chances) <= 5 * spread + (chances > 0) / count).all()
        expected = np.where(matches.any(1), scores[matches.argmax(1)], -np.inf)
        np.testing.assert_allclose(drawn.score[row], expected, 1e-5, 1e-5 * case.size)
        assert (drawn.tags[row, :, length:] == -1).all()
