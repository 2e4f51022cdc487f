import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxslu.batches.words import Distinct, WordBatch
from jaxslu.encoders.bilstm.network import BiLSTMNetwork
from jaxslu.models import BiLSTM
from jaxslu.models.dropout import dropout
from jaxslu.slu.network import IntentHead

UNITS, SIZE = 5, 3
LENGTHS = np.array([4, 1, 0, 3])
MASK = np.arange(4)[:, None] < LENGTHS


def random_like(shapes, seed=0):
    rng = np.random.default_rng(seed)
    return jax.tree.map(lambda leaf: rng.normal(0, 0.5, leaf.shape).astype("f"), shapes)


def plain_lstm(params, inputs):
    """One utterance, one direction and one word at a time."""
    kernels, biases = jnp.split(params["kernel"], 2, axis=1), jnp.split(params["bias"], 2)

    def direction(number, words):
        def step(carry, word):
            gates = word @ kernels[number] + biases[number] + carry[0] @ params["recurrent"][number]
            i, f, u, o = jnp.split(gates, 4)
            memory = jax.nn.sigmoid(f + 1) * carry[1] + jax.nn.sigmoid(i) * jnp.tanh(u)
            state = jax.nn.sigmoid(o) * jnp.tanh(memory)
            return (state, memory), state

        return jax.lax.scan(step, (jnp.zeros(UNITS),) * 2, words)[1]

    rows = [
        jnp.hstack([direction(0, inputs[:n, at]), direction(1, inputs[:n, at][::-1])[::-1]])
        for at, n in enumerate(LENGTHS)
    ]
    return jnp.stack([jnp.pad(row, ((0, 4 - len(row)), (0, 0))) for row in rows], axis=1)


@pytest.fixture(scope="module")
def lstm_case():
    inputs = random_like(np.zeros((4, 4, SIZE)), 1)
    params = random_like(jax.eval_shape(BiLSTM(UNITS).init, jax.random.key(0), inputs, MASK))
    cotangent = random_like(np.zeros((4, 4, 2 * UNITS)), 2)

    def states_and_gradients(function):
        def run(params, inputs):
            states, pull_back = jax.vjp(lambda *a: function(*a).astype("f"), params, inputs)
            return states, pull_back(cotangent)

        return jax.jit(run)(params["params"], inputs)

    return states_and_gradients, states_and_gradients(plain_lstm)


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-5), ("bfloat16", 0.05)])
def test_lstm_and_its_gradient_match_a_plain_loop(lstm_case, dtype, tolerance):
    run, wanted = lstm_case
    got = run(lambda params, inputs: BiLSTM(UNITS, dtype).apply({"params": params}, inputs, MASK))
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=tolerance), got, wanted)


def test_the_accelerator_form_of_the_lstm_matches_too(lstm_case, monkeypatch):
    monkeypatch.setattr(jax.lax, "platform_dependent", lambda *x, cpu, default: default(*x))
    run, wanted = lstm_case
    got = run(lambda params, inputs: BiLSTM(UNITS).apply({"params": params}, inputs, MASK))
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=1e-5), got, wanted)


def test_padding_and_sharding_change_no_state_and_no_dropout():
    rng = np.random.default_rng(0)
    distinct = Distinct(rng.integers(0, 9, (6, 16)), None, rng.normal(size=(6, 7)).astype("f"))

    def states_and_logits(width, sharded):
        index = np.hstack([[[1, 2, 3]], rng.integers(0, 6, (1, width - 3))])
        words = WordBatch(index, np.array([3]), distinct)
        encoder = BiLSTMNetwork(9, 4, 4, UNITS, input_dropout=0.2, dropout=0.2, sharded=sharded)
        params = random_like(jax.eval_shape(encoder.init, jax.random.key(0), words))
        states = jax.jit(encoder.apply)(params, words, np.uint32(7))
        head = random_like(jax.eval_shape(IntentHead(3).init, jax.random.key(0), states))
        assert not np.asarray(states)[:, 3:].any()
        return np.asarray(states)[:, :3], jax.jit(IntentHead(3).apply)(head, states)

    for short, long in zip(states_and_logits(4, False), states_and_logits(32, True), strict=True):
        np.testing.assert_allclose(short, long, atol=1e-5)


def test_the_default_encoder_is_the_papers_size():
    distinct = Distinct(np.ones((1, 16), int), None, np.ones((1, 300), "f"))
    words = WordBatch(np.zeros((1, 1), int), np.ones(1, int), distinct)
    params = jax.eval_shape(BiLSTMNetwork(40).init, jax.random.key(0), words)["params"]
    assert params["chars"]["filters"]["kernel"].shape == (3 * 32, 32)
    assert params["layer_0"]["kernel"].shape == (332, 2400)
    assert params["layer_1"]["kernel"].shape == (600, 2400)
    assert params["layer_1"]["recurrent"].shape == (2, 300, 1200)


def test_dropout_is_unbiased_and_independent():
    ones, places = np.ones((400, 600), "f"), np.arange(400, dtype=np.uint32)
    first, second = (
        np.asarray(jax.jit(dropout, static_argnums=1)(ones, 0.3, places, np.uint32(noise)))
        for noise in (0, 1)
    )
    assert first.mean() == pytest.approx(1, abs=0.005)
    assert (first == 0).mean() == pytest.approx(0.3, abs=0.005)
    for a, b in [(first, second), (first[1:], first[:-1]), (first[:, 1:], first[:, :-1])]:
        assert abs(np.corrcoef(a.ravel(), b.ravel())[0, 1]) < 0.01
    assert dropout(ones, 0.3, places, None) is ones
