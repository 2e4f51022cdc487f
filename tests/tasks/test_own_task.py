"""A task and an encoder from outside the package get all that the built-in ones have."""

import json
import shutil
import sys
from pathlib import Path

import pytest

import jaxslu
from jaxslu import encoders, registry, train
from jaxslu.errors import UserError
from jaxslu.store import load_folder, save_folder
from tests.encoders.test_own_encoder import PairEncoder
from tests.tasks import toy_task

TOY = toy_task.Toy()


@pytest.fixture(scope="module")
def flags(toy):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(encoders.kinds, "KINDS", dict(encoders.kinds.KINDS))
        patch.setattr(registry, "_registered", {})
        encoders.register(PairEncoder)
        registry.register(TOY)
        yield [f"--config={toy}/config.py", "--config.task=toy", "--config.model.encoder=pairs"]


@pytest.fixture(scope="module")
def run(flags, tmp_path_factory):
    folder = tmp_path_factory.mktemp("own") / "run"
    train.command.run(train.main, [*flags, "--config.compare_baseline", f"--workdir={folder}"])
    return folder


def test_the_task_is_short():
    assert len(Path(toy_task.__file__).read_text().splitlines()) < 100


def test_it_is_trained_calibrated_compared_and_reported(run):
    metrics = json.loads((run / "metrics.json").read_text())
    assert metrics["transcript"]["hits"] == metrics["asr"]["hits"] == 1
    assert metrics["intervals"]["asr"]["hits"]["low"] == 1
    assert metrics["verdict"]["topic"]["asr"]["gain"] == 1 - metrics["baseline"]["asr"]["hits"]
    assert metrics["asr"]["topic_ece"] < 0.1 < metrics["asr"]["wer"]
    assert load_folder(run / "model").spec["calibration"].keys() == {"topic_slope", "topic_shift"}
    page = (run / "report.html").read_text()
    assert all(
        part in page for part in ("hit rate", "by topic", "WER band", "Reliability of topic")
    )


def test_it_loads_and_predicts(run, tmp_path, jaxslu_command):
    (answer,) = jaxslu.load(run / "model", "toy").predict(["play hard rock"])
    assert answer.topic == "play" and 0.5 < answer.confidence < 1
    (tmp_path / "in.jsonl").write_text('{"id": "u1", "text": "play hard rock"}')
    line = jaxslu_command("predict", f"--model={run}/model", f"--input={tmp_path}/in.jsonl")
    assert json.loads(line) == pytest.approx({"id": "u1", **answer._asdict()})


def test_a_worse_model_fails_the_release_check(run, toy, tmp_path, jaxslu_command):
    saved = load_folder(run / "model")
    saved.weights["network"]["Dense_0"]["kernel"] = -saved.weights["network"]["Dense_0"]["kernel"]
    save_folder(tmp_path / "bad", saved)
    models = f"--model={tmp_path}/bad", f"--baseline={run}/model"
    flags = f"--data={toy}/test.jsonl", "--fail_if_worse", f"--errors={tmp_path}/wrong.jsonl"
    message = jaxslu_command("evaluate", *models, *flags, fails=True)
    assert message.startswith("Worse than the baseline: hit rate on transcripts -")
    first = json.loads((tmp_path / "wrong.jsonl").read_text().splitlines()[0])
    assert first["wrong"]["transcript"]["topic"] != first["intent"]


def test_it_continues_from_a_model(flags, run, tmp_path, jaxslu_command):
    keys = f"train.init_from={run}/model", "train.learning_rate=0", "train.epochs=1"
    jaxslu_command("train", *flags, *(f"--config.{key}" for key in keys), f"--workdir={tmp_path}")
    before, after = (load_folder(folder / "model").weights for folder in (run, tmp_path))
    assert (after["table"] == before["table"]).all()


def test_an_installed_package_can_bring_a_task(run, tmp_path, monkeypatch):
    (package := tmp_path / "toy-1.dist-info").mkdir()
    (package / "METADATA").write_text("Name: toy\nVersion: 1\n")
    (package / "entry_points.txt").write_text(f"[jaxslu.tasks]\ntoy = {__name__}:TOY\n")
    monkeypatch.setattr(registry, "_registered", {})
    with pytest.raises(UserError, match="one of slu, punctuation, extraction, not 'toy'"):
        jaxslu.load(run / "model")
    monkeypatch.syspath_prepend(tmp_path)
    assert registry.load(run / "model").task is TOY


@pytest.mark.parametrize(
    "name", ["planted", "planted:TASK", "planted.task", "../planted", "data", 3]
)
def test_a_model_folder_cannot_have_code_imported(run, tmp_path, monkeypatch, name):
    folder = shutil.copytree(run / "model", tmp_path / "model")
    save_folder(folder, load_folder(folder)._replace(task=name))
    (folder / "planted.py").write_text("TASK = None")
    monkeypatch.syspath_prepend(folder)
    with pytest.raises(UserError, match="the task must be one of"):
        jaxslu.load(folder)
    assert "planted" not in sys.modules
