import jax
import numpy as np
import pytest

from jaxslu.batches.inference import word_batches
from jaxslu.data.vocabulary import Vocabulary
from jaxslu.encoders.bilstm import projections
from jaxslu.encoders.bilstm.encoder import BiLSTMEncoder
from jaxslu.encoders.bilstm.projections import BLOCK, Projections
from jaxslu.encoders.bilstm.serving import ServingNetwork, laid_out

WORDS = [f"w{number}" for number in range(100)]
SIZES = {"char_size": 2, "char_filters": 2, "units": 5, "layers": 2}
SPEC = BiLSTMEncoder(Vocabulary(WORDS[:80]), Vocabulary("w0123"), False, SIZES)
TABLE = np.random.default_rng(0).normal(size=(81, 3)).astype("f")


@pytest.mark.parametrize("count", [6, 200])
def test_states_are_those_of_the_training_encoder(count):
    rng = np.random.default_rng(0)
    sentences = [rng.choice(WORDS, at % 6 + 1).tolist() for at in range(count)]
    ((_, plain),) = word_batches(sentences, lambda words: SPEC.speller(words, TABLE))
    shapes = jax.eval_shape(SPEC.network().init, jax.random.key(0), plain)
    variables = jax.tree.map(lambda leaf: rng.normal(0, 0.5, leaf.shape).astype("f"), shapes)
    wanted = jax.jit(SPEC.network().apply)(variables, plain)

    serving = ServingNetwork(SPEC.alphabet.size, **SIZES)
    variables = {"params": laid_out(variables["params"])}
    project = jax.jit(lambda distinct: serving.apply(variables, distinct, method="project"))
    ((_, batch),) = word_batches(sentences, Projections(SPEC.speller, TABLE, project).speller)
    np.testing.assert_allclose(jax.jit(serving.apply)(variables, batch), wanted, atol=1e-5)


def test_projections_are_kept_up_to_a_limit(monkeypatch):
    monkeypatch.setattr(projections, "MOST_BYTES", BLOCK * TABLE[0].nbytes)
    calls = []
    kept = Projections(SPEC.speller, TABLE, lambda distinct: calls.append(1) or distinct.vectors)
    for words, total in [(WORDS[:9], 1), (WORDS[5::-1], 1), (WORDS, 7), (WORDS[:9], 8)]:
        np.testing.assert_array_equal(kept.rows(words), TABLE[SPEC.words.ids(words)])
        assert len(calls) == total
