from pathlib import Path

import pytest

from jaxslu.config import KEYS, PROJECT, Config
from jaxslu.errors import UserError
from jaxslu.experiments.config_file import load_config

ROOT = Path(__file__).parents[2]
HEAD = "from jaxslu.config import defaults\ndef get_config():\n    c = defaults()\n"


@pytest.mark.parametrize("path", sorted(ROOT.glob("configs/[!_]*.py")), ids=lambda path: path.stem)
def test_shipped_configs_load_by_file_and_by_name(path):
    assert load_config(str(path)) == load_config(path.stem)


def test_config_files_start_from_the_typed_defaults():
    assert load_config("default") == Config().changed(PROJECT)


def test_arguments_and_overrides():
    flags = ["train.epochs=1e2", "compare_baseline", "data.name=None", "loss.kl=2", "data.dev=007"]
    config = load_config("massive:music", [f"--config.{flag}" for flag in flags])
    assert (config.data.domain, config.data.name, config.data.dev) == ("music", None, "007")
    assert (config.train.epochs, config.compare_baseline) == (100, True)
    assert config.loss.weights == (1, 1, 2, 1)
    assert config.baseline().loss.weights == (1, 0, 0, 0)
    assert config.loss.kl == 2


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--config.train.epoch=3", "unknown config key 'train.epoch'; did you mean train.epochs"),
        ("--config.epochs=3", "did you mean train.epochs"),
        ("--config.train=3", "unknown config key"),
        ("--config.train.epochs=2.5", "takes a whole number"),
        ("--config.train.epochs=0", "must be above 0"),
        ("--config.train.batch_size=None", "must be set"),
        ("--config.train.epochs", "needs a value"),
        ("--config.train.learning_rate=nan", "finite"),
        ("--config.seed=-1", "0 or more"),
        ("--config.compare_baseline=maybe", "true or false"),
        ("--config.model.dropout=30", "a fraction"),
        ("--config.loss.recipe=best", "one of baseline, robust, paper"),
        ("false", "unexpected argument 'false'"),
    ],
)
def test_bad_overrides(flag, message):
    with pytest.raises(UserError, match=message):
        load_config("default", [flag])


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (HEAD + "    c.train.epoch = 3\n", 'c.py:4: unknown config key "epoch".*"epochs"'),
        (HEAD + "    c.train.epochs = 'many'\n", "c.py:4: .*epochs"),
        (HEAD + "    return (\n", "c.py.*line 4"),
        (HEAD, "must return"),
        (HEAD + "    c.unlock().extra = 1\n    return c\n", "c.py: unknown config key 'extra'"),
        ("", "must define get_config"),
    ],
)
def test_bad_files(tmp_path, source, message):
    (tmp_path / "c.py").write_text(source)
    with pytest.raises(UserError, match=message):
        load_config(str(tmp_path / "c.py"))


def test_a_missing_config_lists_the_shipped_ones():
    with pytest.raises(UserError, match="alexa_music, atis"):
        load_config("nothing.py")


def test_the_manual_lists_every_key():
    pages = ("configs", "punctuation", "extraction")
    page = "".join((ROOT / f"docs/{name}.md").read_text() for name in pages)
    assert [key for key in KEYS if f"`{key}`" not in page] == []
