import glob
import itertools
from pathlib import Path

import pytest

from jaxslu.data import public
from jaxslu.data.overwriting import protect_inputs
from jaxslu.errors import UserError


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("data/train.jsonl", "data/deep/a.txt", "model/model.json", "far/b.txt", "old"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("{}")
    Path("soft").symlink_to("data/train.jsonl")
    Path("hard").hardlink_to("data/train.jsonl")
    Path("door").symlink_to("data")
    Path("data/away").symlink_to("../far")


@pytest.mark.parametrize(
    ("output", "given"),
    [
        *itertools.product(
            ["data/train.jsonl", "soft", "hard", "door/train.jsonl", "far/../data/train.jsonl"],
            ["data/train.jsonl", "data", "data:test", "d*/*.jsonl", "soft", "~/door", "*/t*:dev"],
        ),
        ("model/model.json", "model"),
        ("far/b.txt", "data"),
        ("data", "data/deep/a.txt"),
        (".", "model"),
        (Path(public.__file__).with_name("music") / "test.jsonl", "music:test"),
    ],
)
def test_no_input_is_overwritten(output, given):
    with pytest.raises(UserError, match=r"^--output: writing .* would overwrite the input"):
        protect_inputs("--output", output, [None, "missing", given])


@pytest.mark.parametrize(
    ("output", "given"),
    [
        ("data/new.jsonl", "data"),
        ("door/new/new.jsonl", "data:train"),
        ("far/new.jsonl", "data"),
        ("far/new.jsonl", "da*"),
        ("far/new.txt", "data/*/*.txt"),
        ("data/x/y/new.jsonl", "data/**/*.jsonl"),
        ("new.jsonl", "*.jsonl"),
        ("model/errors.jsonl", "model"),
    ],
)
def test_no_output_becomes_input(output, given):
    with pytest.raises(UserError, match="would become part of the input"):
        protect_inputs("--output", output, [given])


@pytest.mark.parametrize(
    ("output", "given"),
    [
        ("old", "data"),
        ("data/new.jsonl", "data/train.jsonl"),
        ("data/new.jsonl", "data/*.txt"),
        ("data/.runs/new.jsonl", "data"),
        ("data2/new.jsonl", "data"),
        ("/dev/null", "/dev/null"),
        ("new.jsonl", "music:test"),
        (None, "data"),
    ],
)
def test_other_outputs_are_allowed(output, given):
    assert protect_inputs("--output", output, [given]) is None


@pytest.mark.parametrize("pattern", ["*/*.csv", "data/**/*.csv", "**/n*.csv", "data/?/*.csv"])
@pytest.mark.parametrize("output", ["n.csv", "data/n.csv", "data/x/n.csv", "data/.x/n.csv"])
def test_a_glob_is_foreseen_as_it_will_match(pattern, output):
    try:
        protect_inputs("--output", output, [pattern])
        refused = False
    except UserError:
        refused = True
    Path(output).parent.mkdir(exist_ok=True)
    Path(output).touch()
    assert refused == (output in glob.glob(pattern, recursive=True))  # noqa: PTH207
