import jax
import numpy as np
import scipy.stats

from jaxslu.runtime.keys import quick_key


def test_seeds_folds_and_splits_give_uniform_and_unrelated_numbers():
    keys = [quick_key(seed) for seed in range(3)]
    keys += [*(jax.random.fold_in(keys[0], n) for n in range(3)), *jax.random.split(keys[0])]
    draws = np.array([jax.random.uniform(key, (20_000,)) for key in keys])
    assert min(scipy.stats.kstest(own, "uniform").pvalue for own in draws) > 1e-3
    with_neighbours = np.vstack([draws[:, 1:], draws[:, :-1]])
    assert np.abs(np.corrcoef(with_neighbours) - np.eye(16)).max() < 0.03
