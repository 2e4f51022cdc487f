"""What each released format wrote still opens, and means what it meant."""

import json
import shutil
from pathlib import Path

import jax
import pytest
from etils import epath

from jaxslu.config import Config, flatten
from jaxslu.experiments.experiment import Experiment, conduct
from jaxslu.store.folder import FORMAT

FIXTURES = Path(__file__).with_name("fixtures")


def test_the_present_format_has_fixtures():
    assert (FIXTURES / f"format-{FORMAT}").is_dir(), "run python -m tests.fixtures.write"


@pytest.mark.parametrize("model", sorted(FIXTURES.glob("*/models/*")), ids=lambda path: path.name)
def test_a_model_gives_the_answer_that_it_gave(model, tmp_path, jaxslu_command):
    wanted = json.loads((model / "answer.json").read_text())
    (tmp_path / "text.txt").write_text(wanted["text"])
    found = json.loads(
        jaxslu_command("predict", f"--model={model}", f"--input={tmp_path}/text.txt")
    )
    assert jax.tree.structure(found) == jax.tree.structure(wanted)
    assert jax.tree.leaves(found) == pytest.approx(jax.tree.leaves(wanted), abs=1e-3)


@pytest.mark.parametrize("folder", sorted(FIXTURES.glob("format-*")), ids=lambda path: path.name)
def test_a_checkpoint_resumes(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(folder, tmp_path / "copy"))
    config = Config().changed(dict(flatten(json.loads(Path("run/run.json").read_text())["config"])))
    (saved,) = Path("run/checkpoints").glob("*/progress/metadata")
    first_epoch = json.loads(saved.read_text())["history"]
    (result,) = conduct([Experiment.at(config, epath.Path("run").resolve())])
    history = json.loads(Path("run/history.json").read_text())
    assert history[:1] == first_epoch
    assert history[1]["train/loss"] < history[0]["train/loss"] / 2
    assert result.to_json()["transcript"]["intent_accuracy"] == 1
