"""No damaged, foreign or half-replaced file loads."""

import itertools
import json
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import jaxslu
from jaxslu.errors import UserError
from jaxslu.store import SavedModel, load_folder, save_folder

FORMAT_1 = Path(__file__).parents[1] / "fixtures/format-1/models"
NAMES = sorted(path.name for path in FORMAT_1.iterdir())
WEIGHTS = "weights.safetensors"


def model(seed):
    spec = {"words": ["é", "\ud800"], "by_number": {1: (0.1, 1e-12)}}
    return SavedModel("slu", spec, {"a": {"b": np.random.default_rng(seed).random((4, 5))}})


@pytest.fixture
def folder(tmp_path):
    save_folder(tmp_path / "model", model(0))
    return tmp_path / "model"


@pytest.mark.parametrize("name", ["model.json", WEIGHTS])
def test_any_damage_is_named_or_changes_nothing(folder, name):
    whole, spec, rng = (folder / name).read_bytes(), load_folder(folder).spec, random.Random(0)
    for at, byte in enumerate(whole):
        flipped = bytes([byte ^ 1 << rng.randrange(8)]) + whole[at + 1 :]
        for rest in (b"", bytes(len(whole) - at), flipped):
            (folder / name).write_bytes(whole[:at] + rest)
            try:
                found = load_folder(folder)
            except UserError as error:
                assert f"{name} is damaged" in str(error) or "upgrade" in str(error)
            else:
                assert found.spec == spec
                np.testing.assert_equal(found.weights, model(0).weights)


def test_another_models_weights_of_the_same_shapes_are_named(folder, tmp_path):
    save_folder(tmp_path / "other", model(1))
    shutil.move(tmp_path / "other" / WEIGHTS, folder / WEIGHTS)
    with pytest.raises(UserError, match=f"model/{WEIGHTS} is damaged, or another model's"):
        load_folder(folder)
    with pytest.raises(UserError, match=f"other/{WEIGHTS} is missing"):
        load_folder(tmp_path / "other")


def test_a_manifest_may_be_laid_out_anew_but_not_changed(folder):
    manifest = json.loads((folder / "model.json").read_text())
    (folder / "model.json").write_text(json.dumps(manifest, indent=2), newline="\r\n")
    assert load_folder(folder).spec == manifest["spec"]
    (folder / "model.json").write_text(json.dumps(manifest | {"format": 1}))
    with pytest.raises(UserError, match=r"model\.json is damaged \(its checksum differs"):
        load_folder(folder)


def test_a_folder_of_another_kind_gets_its_remedy(folder):
    assert sorted(file.name for file in folder.iterdir()) == ["model.json", WEIGHTS]
    with pytest.raises(UserError, match=r"model is damaged \(KeyError"):
        jaxslu.load(folder)
    with pytest.raises(UserError, match="a model for slu; give one for punctuation"):
        jaxslu.load(folder, "punctuation")
    with pytest.raises(UserError, match=r"did you mean .*model\?"):
        jaxslu.load(folder.parent)
    (folder / "model.json").write_text('{"format": 99}')
    with pytest.raises(UserError, match=r"format 99.*upgrade"):
        jaxslu.load(folder)


@pytest.mark.parametrize("old_format", [1, 2])
def test_a_save_that_is_cut_short_leaves_no_mixture_that_loads(old_format, tmp_path, monkeypatch):
    folder = shutil.copytree(FORMAT_1 / "bilstm", tmp_path / "model")
    saved = load_folder(folder)
    if old_format == 2:
        save_folder(folder, saved)

    def replace_and_die(path, target):
        if not moved:
            moved.append(path.rename(target))
        raise KeyboardInterrupt

    moved = []
    monkeypatch.setattr(Path, "replace", replace_and_die)
    with pytest.raises(KeyboardInterrupt):
        save_folder(folder, saved._replace(weights=saved.weights | {"table": np.ones((31, 8))}))
    with pytest.raises(UserError, match="another model's"):
        load_folder(folder)


@pytest.mark.parametrize(("name", "other"), list(itertools.permutations(NAMES, 2)))
def test_format_1_names_another_models_weights(name, other, tmp_path):
    shutil.copy(FORMAT_1 / name / "model.json", tmp_path)
    shutil.copy(FORMAT_1 / other / WEIGHTS, tmp_path)
    with pytest.raises(UserError, match=f"{WEIGHTS} is damaged, or another model's"):
        load_folder(tmp_path)


@pytest.mark.parametrize("array", ["table", "network/crf/start", "network/intent_head/logits/bias"])
def test_format_1_names_the_weights_of_a_run_on_other_data(array, tmp_path):
    folder = shutil.copytree(FORMAT_1 / "bilstm", tmp_path / "model")
    arrays = safetensors.numpy.load_file(folder / WEIGHTS)
    safetensors.numpy.save_file(arrays | {array: arrays[array][:-1]}, folder / WEIGHTS)
    with pytest.raises(UserError, match=f"{array} has the shape"):
        load_folder(folder)


def test_format_1_names_weights_whose_second_half_is_zeroed(tmp_path):
    folder = shutil.copytree(FORMAT_1 / "bilstm", tmp_path / "model")
    whole = (folder / WEIGHTS).read_bytes()
    (folder / WEIGHTS).write_bytes(whole[: len(whole) // 2].ljust(len(whole), b"\0"))
    with pytest.raises(UserError, match="all zeros"):
        load_folder(folder)


@pytest.mark.parametrize("name", NAMES)
def test_format_1_saved_again_is_the_same_model(name, tmp_path):
    save_folder(tmp_path, old := load_folder(FORMAT_1 / name))
    np.testing.assert_equal(tuple(load_folder(tmp_path)), tuple(old))
