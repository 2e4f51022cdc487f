import dataclasses
import json
import shutil

import numpy as np
import pytest

import jaxslu
from jaxslu.errors import UserError
from jaxslu.slu.model import Model, Prediction
from jaxslu.slu.network import Decoded
from jaxslu.slu.task import SluTask
from jaxslu.store import load_folder


@pytest.fixture(scope="module")
def model(toy_run):
    return jaxslu.load(toy_run / "model")


def test_offsets_point_into_the_untouched_text(model):
    text = "🎵  Put on some HARD ROCK, in the Kitchen!"
    (prediction,) = model.predict([text])
    assert (prediction.text, prediction.intent) == (text, "play")
    assert [(s.type, s.value) for s in prediction.slots] == [
        ("genre", "HARD ROCK"),
        ("room", "Kitchen"),
    ]
    assert all(
        text[s.start : s.end] == s.value and 0.5 < s.confidence <= 1 for s in prediction.slots
    )


def test_company_changes_nothing_and_a_second_pass_compiles_nothing(model):
    long = " ".join(["stop the music"] * 14)
    texts = [long, "play jazz", "", long, *["lights on"] * 70]
    (alone,), company = model.predict(["play jazz"]), model.predict(texts)[1]
    assert (alone.intent, alone.slots[0].value) == (company.intent, company.slots[0].value)
    assert alone.confidence == pytest.approx(company.confidence, abs=1e-5)
    assert alone.slots[0].confidence == pytest.approx(company.slots[0].confidence, abs=1e-5)
    compiled = model._decode._cache_size()
    model.predict(texts[::-1][3:])
    assert model._decode._cache_size() == compiled


def test_texts_without_words(model):
    assert model.predict(["", " ?! "]) == [Prediction(""), Prediction(" ?! ")]
    assert Prediction("").to_json() == {"text": "", "intent": None, "confidence": None, "slots": []}
    assert model.predict([]) == []


def test_bad_calls(model):
    with pytest.raises(TypeError, match="list of texts"):
        model.predict("play jazz")
    with pytest.raises(UserError, match=r"texts\[1\]: 1,025 words.*at most 1,024"):
        model.predict(["stop", "go " * 1025])


def test_synonyms_resolve_in_any_spelling(model, toy_run):
    spec = dataclasses.replace(model.spec, synonyms={"genre": {"Hard-Rock": "Rock"}})
    renamed = Model(spec, load_folder(toy_run / "model").weights)
    found = renamed.predict(["play hard rock", "play jazz"])
    assert [prediction.slots[0].resolved for prediction in found] == ["Rock", None]


def test_slots_never_overlap_within_one_numeral(model):
    row = Decoded(0, 1.0, tags=[1, 3], ends=[1, 2], slot_probability=[1.0, 1.0])
    slots = model._read("7:30", model.spec.normaliser.words("7:30"), row).slots
    assert [slot.value for slot in slots] == ["7:30"]


def test_a_damaged_or_newer_folder_gets_a_message(toy_run, tmp_path):
    folder = shutil.copytree(toy_run / "model", tmp_path / "moved")
    assert sorted(file.name for file in folder.iterdir()) == ["model.json", "weights.safetensors"]
    assert jaxslu.load(folder).intents == ["lights", "play", "stop"]
    weights, manifest = folder / "weights.safetensors", folder / "model.json"
    weights.write_bytes(weights.read_bytes()[:-9])
    with pytest.raises(UserError, match=r"weights\.safetensors is damaged"):
        jaxslu.load(folder)
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 99}))
    with pytest.raises(UserError, match=r"format 99.*upgrade"):
        jaxslu.load(folder)
    with pytest.raises(UserError, match=r"did you mean .*model\?"):
        jaxslu.load(toy_run)


def test_init_from_keeps_all_that_was_learned_and_makes_room_for_more(
    toy_run, toy_config, tmp_path, write_rows
):
    rows = [{"text": "book a [dish : quiche]", "intent": "book", "asr": ["look a quiche"]}]
    path = write_rows(tmp_path / "new.jsonl", rows)
    task = SluTask(toy_config(f"data.train={path}", f"train.init_from={toy_run}/model"))
    old, new = load_folder(toy_run / "model"), task.export(task.initial_params())
    assert new.spec["intents"] == ["lights", "play", "stop", "book"]
    assert new.spec["encoder"]["words"] == [*old.spec["encoder"]["words"], "book", "quiche", "look"]
    np.testing.assert_array_equal(new.weights["table"][:-3], old.weights["table"])
    transitions = [saved.weights["network"]["crf"]["transitions"] for saved in (new, old)]
    np.testing.assert_array_equal(transitions[0][:5, :5], transitions[1])
    assert task.epoch(0)(0).targets.tags[:2].max() == 5  # B-dish follows the old tags.


def test_frozen_vectors_know_words_that_training_never_saw(
    toy, tmp_path, jaxslu_command, write_rows
):
    """Also the intent head alone, on data without slots, under the paper's KL term."""
    words = {"good": 1, "fine": 1, "great": 1, "bad": -1, "poor": -1, "awful": -1}
    vectors = tmp_path / "words.vec"
    vectors.write_text("".join(f"{word} {3 * sign} {-3 * sign}\n" for word, sign in words.items()))
    rows = [{"text": w, "intent": "ab"[words[w] > 0], "asr": [f"so {w}"]} for w in words] * 10
    path = write_rows(
        tmp_path / "a.jsonl", [r for r in rows if r["text"] not in ("great", "awful")]
    )
    keys = [f"data.{split}={path}" for split in ("train", "dev", "test")]
    keys += [f"model.vectors={vectors}", "loss.recipe=paper", "loss.kl=1"]
    flags = [f"--config.{key}" for key in keys]
    jaxslu_command("train", f"--config={toy}/config.py", *flags, f"--workdir={tmp_path}/run")
    vectors.unlink()
    assert load_folder(tmp_path / "run/model").weights["table"][3].tolist() == [3, -3]
    found = jaxslu.load(tmp_path / "run/model").predict(["great", "awful"])
    assert [(prediction.intent, prediction.slots) for prediction in found] == [("b", ()), ("a", ())]
