"""The loop, on a task that is not jaxslu's: a linear fit to word vectors."""

import dataclasses
import os
import signal

import jax
import jax.numpy as jnp
import numpy as np
import optax
import orbax.checkpoint as ocp
import pytest
from etils import epath

from jaxslu.batches.words import Batch, Distinct, WordBatch
from jaxslu.config import defaults
from jaxslu.errors import UserError
from jaxslu.training.feed import knobs_at
from jaxslu.training.loop import fit
from jaxslu.training.run import Run

WORDS, STEPS = 9, 5


def squared_error(network, batch, noise):
    guess = batch.words.distinct.vectors[batch.words.index[:, 0]] @ network["weights"]
    return jnp.mean((guess - batch.targets) ** 2), {}


@dataclasses.dataclass
class Fit:
    seed: int = 0
    scores: tuple = (1, 2, 3)
    poisoned: int = -1  # A step whose targets are NaN.
    signal_after: int = -1  # An epoch after which this process gets SIGTERM.
    objective = staticmethod(squared_error)
    steps_per_epoch = STEPS

    def __post_init__(self):
        self.scored = []

    def param_shapes(self):
        return self.initial_params()

    def initial_params(self):
        table = np.random.default_rng(self.seed).normal(size=(WORDS, 3)).astype("f")
        return {
            "network": {"weights": np.ones(3, "f")},
            "table": table * (np.arange(WORDS) > 0)[:, None],
        }

    def epoch(self, number):
        def batch(step):
            rng = np.random.default_rng([self.seed, number, step])
            ids = np.array([*rng.choice(range(1, WORDS - 1), 4, replace=False), 0, 0])
            targets = np.where(number * STEPS + step == self.poisoned, np.nan, ids[:5]).astype("f")
            words = WordBatch(np.arange(5)[:, None], np.ones(5, int), Distinct(None, ids, None))
            return Batch(words, targets)

        return batch

    def dev_scores(self, params):
        self.scored.append(jax.tree.map(np.array, params))
        if len(self.scored) == self.signal_after:
            os.kill(os.getpid(), signal.SIGTERM)
        return {"score": self.scores[len(self.scored) - 1]}


def run_of(task, folder, **train):
    config = defaults()
    config.train.update({"epochs": 3, "learning_rate": 0.1} | train)
    return Run(task, config, epath.Path(folder))


def assert_close(first, second, tolerance=0):
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, 0, tolerance), first, second)


def test_it_is_optax_adamw_on_the_rows_that_a_batch_names(tmp_path):
    task, decay = Fit(), optax.add_decayed_weights(defaults().train.weight_decay)
    adam = optax.chain(optax.clip_by_global_norm(5), optax.scale_by_adam(b2=0.98), decay)
    run, params = run_of(task, tmp_path), task.initial_params()

    @jax.jit
    def slow_step(params, state, batch, knobs):
        ids = batch.words.distinct.ids

        def loss(params):
            vectors = params["table"][ids[:5]] * (ids[:5, None] > 0)
            return jnp.mean((vectors @ params["network"]["weights"] - batch.targets) ** 2)

        updates, (clip, new, rest) = adam.update(jax.grad(loss)(params), state, params)
        used = jnp.isin(jnp.arange(WORDS), ids)[:, None]
        for fresh, old in [(new.mu, state[1].mu), (new.nu, state[1].nu)]:
            fresh["table"] = jnp.where(used, fresh["table"], old["table"])
        weights = params["network"]["weights"] - knobs.rate * updates["network"]["weights"]
        table = params["table"] - knobs.rate * updates["table"] * used
        return {"network": {"weights": weights}, "table": table}, (clip, new, rest)

    state = adam.init(params)
    for step in range(3 * STEPS):
        batch, knobs = task.epoch(step // STEPS)(step % STEPS), knobs_at(step, STEPS, run.config)
        params, state = slow_step(params, state, batch, knobs)
    assert_close(fit([run], "test")[0], params, 1e-5)


def test_the_best_epoch_on_dev_data_is_kept(tmp_path):
    task = Fit(scores=(1, 3, 2))
    assert_close(fit([run_of(task, tmp_path, checkpoint_steps=2)], "test")[0], task.scored[1])
    assert sorted(path.name for path in (tmp_path / "checkpoints").iterdir()) == ["10", "15"]
    events = b"".join(file.read_bytes() for file in (tmp_path / "tensorboard").iterdir())
    assert b"train/loss" in events
    assert b"dev/score" in events


def test_a_stop_within_an_epoch_resumes_to_the_same_end(tmp_path):
    whole = run_of(Fit(), tmp_path / "whole")
    (wanted,) = fit([whole], "test")
    with pytest.raises(SystemExit, match="75"):
        fit([run_of(Fit(signal_after=1), tmp_path / "cut")], "test")
    resumed = run_of(Fit(scores=(2, 3)), tmp_path / "cut")
    assert 0 < resumed.progress.step <= STEPS + 1
    assert_close(fit([resumed], "test")[0], wanted)
    assert resumed.progress == whole.progress


def test_a_loss_that_is_not_finite_spares_the_last_checkpoint(tmp_path):
    task = Fit(poisoned=7)
    with pytest.raises(UserError, match="not finite at step 8"):
        fit([run_of(task, tmp_path)], "test")
    mended = run_of(Fit(scores=(0, 0)), tmp_path)
    assert mended.progress.step == STEPS
    assert_close(fit([mended], "test")[0], task.scored[0])


def test_a_failed_last_write_is_an_error_and_spares_the_one_before(tmp_path, monkeypatch):
    task, finalize = Fit(), ocp.JsonCheckpointHandler.finalize

    def failing(self, directory):
        if "checkpoints/15" in str(directory):
            raise OSError("No space left on device")
        finalize(self, directory)

    with monkeypatch.context() as patch:
        patch.setattr(ocp.JsonCheckpointHandler, "finalize", failing)
        with pytest.raises(UserError, match=r"could not write a checkpoint.*No space"):
            fit([run_of(task, tmp_path)], "test")
    again = run_of(Fit(scores=(3,)), tmp_path)
    assert again.progress.step == 2 * STEPS
    assert_close(fit([again], "test")[0], task.scored[2])


def test_models_trained_together_equal_their_single_runs(tmp_path):
    def runs(name):
        return [
            run_of(Fit(seed), tmp_path / f"{name}{seed}", learning_rate=0.1 / (1 + seed))
            for seed in range(2)
        ]

    assert_close(fit(runs("both"), "test"), [fit([run], "test")[0] for run in runs("one")], 1e-5)


def test_profile_writes_a_trace(tmp_path):
    fit([run_of(Fit(), tmp_path, profile=True, epochs=1)], "test")
    assert list((tmp_path / "profile").rglob("*.xplane.pb"))
