"""A gs:// work folder, on an in-memory stand-in for the bucket."""

import json
import shutil
from pathlib import Path

import fsspec
import numpy as np
import pytest
from etils.epath import backend, gpath

from jaxslu.config import PROJECT, Config, flatten
from jaxslu.errors import UserError
from jaxslu.experiments import workdir
from jaxslu.store import SavedModel, load_folder, save_folder
from jaxslu.tasks.cache import digest


@pytest.fixture
def bucket(monkeypatch):
    memory = fsspec.filesystem("memory")
    monkeypatch.setattr(backend.fsspec_backend, "fs", lambda path: memory)
    monkeypatch.setattr(gpath, "_is_tf_installed", lambda: False)  # It would go to the real one.
    yield memory
    memory.store.clear()


def test_a_run_is_recorded_and_a_model_saved_in_a_bucket(bucket, toy_config):
    config = toy_config()
    folder = workdir.choose("gs://bucket/run", "toy", config)
    assert str(folder) == "gs://bucket/run"
    with workdir.claim(folder, config, workdir.identity(config)):
        save_folder(folder / "model", SavedModel("slu", {"a": 1}, {"x": {"y": np.arange(3)}}))
    assert load_folder("gs://bucket/run/model").weights["x"]["y"].tolist() == [0, 1, 2]
    assert json.loads((folder / "run.json").read_text())["config"]["seed"] == 0
    assert len(bucket.store) == 3
    with pytest.raises(UserError, match="seed changed"):
        workdir.require_own(folder, workdir.identity(toy_config("seed=1")))


def test_the_default_folder_follows_content_and_settings_not_paths(toy, toy_config, tmp_path):
    (tmp_path / "moved.jsonl").write_bytes((toy / "train.jsonl").read_bytes())
    (tmp_path / "cut.jsonl").write_bytes((toy / "dev.jsonl").read_bytes())

    def folder(*keys):
        return workdir.choose(None, "configs/toy.py", toy_config(*keys)).name

    assert folder().startswith("toy-")
    assert folder() == folder(f"data.train={tmp_path}/moved.jsonl", "train.profile=true")
    assert len({folder(), folder("seed=1"), folder(f"data.train={tmp_path}/cut.jsonl")}) == 3


def test_a_run_of_format_1_keeps_its_default_folder_and_its_settings(monkeypatch, tmp_path):
    monkeypatch.chdir(
        shutil.copytree(Path(__file__).parents[1] / "fixtures/format-1", tmp_path / "a")
    )
    record = json.loads(Path("run/run.json").read_text())
    record["identity"]["model.pretrained_dropout"] = 0.1  # The release had one key more.
    config = Config().changed(dict(flatten(record["config"])) | {"train.pretrained_rate": None})
    older = Path(f"runs/toy-{digest(record['identity'])[:8]}")
    assert workdir.choose(None, "toy", config).name != older.name
    older.mkdir(parents=True)
    assert workdir.choose(None, "toy", config).name == older.name

    resumed = workdir.resumed(config.changed(PROJECT), Path("run"))
    assert resumed == config.changed(workdir.SINCE_FORMAT_1 | {"train.pretrained_rate": 1e-4})
    assert workdir.identity(resumed).items() >= record["identity"].items()
