import jax
import numpy as np
import pytest

from jaxslu.batches.words import Distinct, WordBatch
from jaxslu.models import BiLSTMEncoder
from jaxslu.models.serving import MATMUL_ROWS, ServingEncoder


@pytest.mark.parametrize(("rows", "distinct"), [(3, 9), (MATMUL_ROWS, 2 * MATMUL_ROWS + 7)])
def test_states_are_those_of_the_training_encoder(rows, distinct):
    rng = np.random.default_rng(0)
    spelled = Distinct(rng.integers(5, size=(distinct, 4)), None, rng.normal(size=(distinct, 3)))
    index, lengths = rng.integers(distinct, size=(rows, 6)), np.arange(rows) * 2 % 5
    index[1, 0] = distinct - 1
    words, sizes = WordBatch(index, lengths, spelled), (4, 2, 2, 5, 2)
    shapes = jax.eval_shape(BiLSTMEncoder(*sizes).init, jax.random.key(0), words)
    params = jax.tree.map(lambda leaf: rng.normal(0, 0.5, leaf.shape).astype("f"), shapes)
    found, wanted = (
        jax.jit(kind(*sizes).apply)(params, words) for kind in (ServingEncoder, BiLSTMEncoder)
    )
    np.testing.assert_allclose(found, wanted, atol=1e-5)
