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

from jaxslu.batches.buckets import Shape
from jaxslu.batches.plan import Plan
from jaxslu.batches.words import Batch, Distinct, WordBatch
from jaxslu.config import Config, TrainConfig
from jaxslu.errors import UserError
from jaxslu.training import feed
from jaxslu.training.loop import fit
from jaxslu.training.run import Run

WORDS, STEPS = 400, 9


def squared_error(network, batch, noise):
    guess = batch.words.distinct.vectors[batch.words.index[:, 0]] @ network["weights"]
    return jnp.mean((guess - batch.targets) ** 2), {}


@dataclasses.dataclass
class Fit:
    seed: int = 0
    scores: tuple = (1, 2, 3)
    poisoned: int = -1  # An epoch whose targets are NaN.
    counts: tuple = (6, 3)  # Of an epoch's batches with 5 and with 3 rows.
    signal_after: int = -1  # An epoch after which this process gets SIGTERM.
    objective = staticmethod(squared_error)
    dtype, work, frozen_table = "float32", 1, None

    def __post_init__(self):
        self.scored, self.sampler = [], self
        self.plan = Plan((Shape(5, 1), Shape(3, 1)), self.counts)

    def param_shapes(self):
        return self.initial_params()

    def initial_params(self):
        table = np.random.default_rng(self.seed).normal(size=(WORDS, 3)).astype("f")
        return {
            "network": {"weights": np.ones(3, "f")},
            "table": table * (np.arange(WORDS) > 0)[:, None],
        }

    def deal(self, rng):
        spoilt = 100 * (rng.bit_generator.seed_seq.entropy[1] == self.poisoned)
        words = [np.tile(np.arange(1, 8), (count, 1)) for count in self.counts]
        return [
            rng.permuted(own, axis=1)[:, :n] + spoilt for own, n in zip(words, (5, 3), strict=True)
        ]

    def batches(self, shape, rows, noise):
        ids = np.pad(rows.clip(0) % 100, ((0, 0), (0, 2))).astype("i")
        index, lengths = np.indices(rows.shape, "i")[1, ..., None], np.ones(rows.shape, "i")
        targets = np.where(rows > 100, np.nan, rows).astype("f")
        return Batch(WordBatch(index, lengths, Distinct(None, ids, None)), targets)

    def rehearse(self, params):
        pass

    def dev_scores(self, params):
        self.scored.append(jax.tree.map(np.array, params))
        if len(self.scored) == self.signal_after:
            os.kill(os.getpid(), signal.SIGTERM)
        return {"score": self.scores[len(self.scored) - 1]}


def run_of(task, folder, **train):
    config = Config(train=TrainConfig(**{"epochs": 3, "learning_rate": 0.1} | train))
    task.encoder_rate = config.train.learning_rate
    task.epochs, task.rates = config.train.epochs, (config.train.learning_rate,) * 2
    return Run(task, config, epath.Path(folder))


def assert_close(first, second, tolerance=0):
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, 0, tolerance), first, second)


def test_it_is_optax_adamw_on_the_rows_that_a_batch_names(tmp_path):
    task, decay = Fit(), optax.add_decayed_weights(TrainConfig().weight_decay)
    adam = optax.chain(optax.clip_by_global_norm(5), optax.scale_by_adam(b2=0.98), decay)
    run, params = run_of(task, tmp_path), task.initial_params()

    @jax.jit
    def slow_step(params, state, ids, rate):
        def loss(params):
            vectors = params["table"][ids]
            return jnp.mean((vectors @ params["network"]["weights"] - ids) ** 2)

        updates, (clip, new, rest) = adam.update(jax.grad(loss)(params), state, params)
        used = jnp.isin(jnp.arange(WORDS), ids)[:, None]
        for fresh, old in [(new.mu, state[1].mu), (new.nu, state[1].nu)]:
            fresh["table"] = jnp.where(used, fresh["table"], old["table"])
        weights = params["network"]["weights"] - rate * updates["network"]["weights"]
        table = params["table"] - rate * updates["table"] * used
        return {"network": {"weights": weights}, "table": table}, (clip, new, rest)

    state = adam.init(params)
    for epoch in range(3):
        dealt = [iter(rows) for rows in task.deal(np.random.default_rng([0, epoch]))]
        for step, shape in enumerate(task.plan.order(epoch), epoch * STEPS):
            rate = 0.1 * min((step + 1) / 2.7, (27 - step) / 24.3, 1)
            params, state = slow_step(params, state, next(dealt[shape]), rate)
    assert_close(fit([run], "test")[0], params, 1e-5)


def test_the_best_epoch_on_dev_data_is_kept(tmp_path):
    task = Fit(scores=(1, 3, 2))
    assert_close(fit([run_of(task, tmp_path, checkpoint_steps=2)], "test")[0], task.scored[1])
    assert sorted(path.name for path in (tmp_path / "checkpoints").iterdir()) == ["18", "27"]
    events = b"".join(file.read_bytes() for file in (tmp_path / "tensorboard").iterdir())
    assert b"train/loss" in events
    assert b"dev/score" in events


def test_a_stop_within_an_epoch_resumes_to_the_same_end(tmp_path, monkeypatch):
    whole = run_of(Fit(counts=(20, 20)), tmp_path / "whole")
    (wanted,) = fit([whole], "test")
    with monkeypatch.context() as patch:
        patch.setattr(feed, "MOST_STEPS", 16)
        patch.setattr(Run, "_log", lambda *_: os.kill(os.getpid(), signal.SIGTERM))
        with pytest.raises(SystemExit, match="75"):
            fit([run_of(Fit(counts=(20, 20)), tmp_path / "cut")], "test")
    resumed = run_of(Fit(counts=(20, 20)), tmp_path / "cut", checkpoint_steps=7)
    assert resumed.progress.step == 13
    assert_close(fit([resumed], "test")[0], wanted)
    assert resumed.progress == whole.progress


def test_a_run_resumes_on_a_device_whose_epochs_have_other_steps(tmp_path):
    with pytest.raises(SystemExit, match="75"):
        fit([run_of(Fit(signal_after=1), tmp_path)], "test")
    resumed = run_of(Fit(scores=(2, 3), counts=(4, 4)), tmp_path)
    fit([resumed], "test")
    assert [epoch["score"] for epoch in resumed.progress.history] == [1, 2, 3]
    assert resumed.progress.step == STEPS + 2 * 8


def test_short_epochs_share_a_call_and_a_scoring(tmp_path):
    run = run_of(Fit(counts=(2, 1)), tmp_path, epochs=7)
    assert list(feed.Feed([run.task], [run.config]).calls(range(21))) == [range(9), range(9, 21)]
    fit([run], "test")
    assert [epoch.get("score") for epoch in run.progress.history] == [None, None, 1, *[None] * 3, 2]
    assert all("train/loss" in epoch for epoch in run.progress.history)


@pytest.mark.parametrize("damage", ["zeroed", "cut", "edited", "emptied"])
def test_a_damaged_checkpoint_is_named(tmp_path, damage):
    task = Fit()
    fit([run_of(task, tmp_path)], "test")
    last, row = tmp_path / "checkpoints/27", task.scored[-1]["table"][1].tobytes()
    record = last / "progress/metadata"
    if damage in ("edited", "emptied"):
        edited = record.read_text().replace('"step": 27', '"step": 26')
        record.write_text(edited if damage == "edited" else "")
    for file in (last / "state").rglob("d/*") if damage in ("zeroed", "cut") else ():
        content = file.read_bytes()
        file.write_bytes(content[:20] if damage == "cut" else content.replace(row, bytes(12)))
    with pytest.raises(UserError, match=r"checkpoints/27 is damaged"):
        fit([run_of(Fit(), tmp_path)], "test")


def test_checkpoints_use_nothing_that_orbax_calls_deprecated(tmp_path, monkeypatch, caplog):
    import orbax.checkpoint as ocp

    given, start = set(), ocp.CheckpointManager.__init__

    def noted(manager, *arguments, **keywords):
        given.update(keywords)
        start(manager, *arguments, **keywords)

    monkeypatch.setattr(ocp.CheckpointManager, "__init__", noted)
    fit([run_of(Fit(), tmp_path)], "test")
    assert given and not given & {"item_handlers", "checkpointers"}
    assert "deprecated" not in caplog.text.lower()


def test_a_loss_that_is_not_finite_spares_the_last_checkpoint(tmp_path):
    task = Fit(poisoned=1)
    with pytest.raises(UserError, match="not finite at step 10"):
        fit([run_of(task, tmp_path)], "test")
    mended = run_of(Fit(scores=(0, 0)), tmp_path)
    assert mended.progress.step == STEPS
    assert_close(fit([mended], "test")[0], task.scored[0])


def test_a_failed_last_write_is_an_error_and_spares_the_one_before(tmp_path, monkeypatch):
    task, finalize = Fit(), ocp.JsonCheckpointHandler.finalize

    def failing(self, directory):
        if "checkpoints/27" in str(directory):
            raise OSError("No space left on device")
        finalize(self, directory)

    with monkeypatch.context() as patch:
        patch.setattr(ocp.JsonCheckpointHandler, "finalize", failing)
        with pytest.raises(UserError, match=r"could not write a checkpoint.*No space"):
            fit([run_of(task, tmp_path)], "test")
    again = run_of(Fit(scores=(3, 4)), tmp_path)
    assert again.progress.step in (STEPS, 2 * STEPS)  # A busy disk may pass over the second.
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
