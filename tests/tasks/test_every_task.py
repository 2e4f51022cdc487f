"""What the shared layer promises, on each built-in task's saved model."""

import json
from pathlib import Path

import jax
import pytest

from jaxslu import registry
from jaxslu.data.documents import SAMPLE
from jaxslu.errors import UserError
from jaxslu.experiments.config_file import load_config
from jaxslu.store import load_folder, save_folder

FIXTURES = Path(__file__).parent.parent / "fixtures"
MODELS = {"slu": "bilstm", "punctuation": "punctuation", "extraction": "extraction"}
HEADS = {"slu": {"intent", "slots"}, "punctuation": {"marks"}, "extraction": {"evs", "rvs"}}
KINDS = {"slu": ["slot"], "punctuation": ["mark"], "extraction": ["mention", "relation"]}

pytestmark = pytest.mark.parametrize("task", registry.BUILT_IN)


@pytest.fixture
def data(task, toy, tmp_path):
    (tmp_path / "prose.txt").write_text("Well, we like tea. Do you need maps? We sell them. " * 60)
    return {"slu": toy / "dev.jsonl", "extraction": SAMPLE / "train.jsonl"}.get(
        task, tmp_path / "prose.txt"
    )


def model_of(task, version=2):
    return FIXTURES / f"format-{version}/models" / MODELS[task]


def continued(task, data, *keys, version=2):
    keys = f"task={task}", f"data.train={data}", f"train.init_from={model_of(task, version)}", *keys
    return registry.trainee(load_config("default", [f"--config.{key}" for key in keys]))


def test_a_worse_model_gets_its_verdict_and_fails_the_check(task, data, tmp_path, jaxslu_command):
    saved, good = load_folder(model_of(task)), model_of(task)
    save_folder(
        tmp_path / "bad", saved._replace(weights=jax.tree.map(lambda x: 0 * x, saved.weights))
    )
    flags = f"--data={data}", f"--model={tmp_path}/bad", f"--baseline={good}"
    errors = f"--errors={tmp_path}/wrong.jsonl"
    scores = json.loads(jaxslu_command("evaluate", *flags, errors, "--json"))
    assert scores["verdict"].keys() == HEADS[task]
    assert "not more robust" in [own["verdict"] for own in scores["verdict"].values()]
    assert all(
        own["low"] <= own["value"] <= own["high"]
        for own in scores["intervals"]["transcript"].values()
    )
    assert (
        "transcript" in json.loads((tmp_path / "wrong.jsonl").read_text().splitlines()[0])["wrong"]
    )
    assert "Worse than" in jaxslu_command("evaluate", *flags, "--fail_if_worse", fails=True)
    assert "gain" in jaxslu_command("evaluate", *flags[::2], f"--model={good}", "--fail_if_worse")


def test_the_saved_curves_reach_the_confidences(task, data):
    learner = continued(task, data, "loss.recipe=baseline", "train.folds=1")
    trials = learner.trials(params := learner.initial_params())
    calibration = learner.export(params, trials).spec["calibration"]
    for kind in KINDS[task]:
        assert calibration[f"{kind}_slope"] != 1
        calibration |= {f"{kind}_slope": 0, f"{kind}_shift": 0}
    outcomes = learner.on_dev(trials).views["transcript"].outcomes
    assert all({*outcomes[kind].confidences} == {0.5} for kind in KINDS[task])


def test_a_continued_model_keeps_its_text_rules_and_language(task, data):
    assert continued(task, data, "loss.recipe=baseline", version=1).normaliser.version == 1
    with pytest.raises(UserError, match=r"set data\.language=en"):
        continued(task, data, "data.language=de")
