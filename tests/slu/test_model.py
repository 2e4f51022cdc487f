import dataclasses
from concurrent.futures import ThreadPoolExecutor

import jax
import numpy as np
import pytest

import jaxslu
from jaxslu import registry
from jaxslu.errors import UserError
from jaxslu.slu.decoding import Tagging
from jaxslu.slu.model import Model
from jaxslu.slu.predictions import Prediction, Reading
from jaxslu.slu.readings import Reader
from jaxslu.store import load_folder
from tests.conftest import epoch_batches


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


def test_company_changes_nothing(model):
    texts = ["stop the music " * 4, "play jazz", "", "lights on", "stop"]
    (alone,), company = model.predict(["play jazz"]), model.predict(texts)[1]
    assert (alone.intent, alone.slots[0].value) == (company.intent, company.slots[0].value)
    assert alone.confidence == pytest.approx(company.confidence, abs=1e-5)
    assert alone.slots[0].confidence == pytest.approx(company.slots[0].confidence, abs=1e-5)


def test_a_call_of_many_batches_keeps_each_answer_with_its_text(model):
    texts = [f"{'stop ' * (n % 9)}play {n} jazz" for n in range(1000)]
    for text, among in zip(texts[::37], model.predict(texts)[::37], strict=True):
        (alone,) = model.predict([text])
        assert [slot.value for slot in among.slots] == [slot.value for slot in alone.slots]
        assert (among.text, among.intent) == (text, alone.intent)
        assert among.confidence == pytest.approx(alone.confidence, abs=1e-4)


def test_after_a_warm_up_no_call_compiles(model, caplog):
    model.warm_up(max_length=16, max_texts=20)
    texts = ["go " * count for count in range(17)]
    with jax.log_compiles():
        model.predict(texts, restrict_slots=True, threshold=0.5)
        model.predict([texts[1:6]], intents=["stop"])
        for text in texts:
            model.predict([text])
    assert not caplog.records


def test_threads_get_their_own_answers(model):
    texts = [f"{verb} {thing}" for verb in ("play", "stop") for thing in ("jazz", "the hall")] * 25
    with ThreadPoolExecutor(8) as threads:
        found = list(threads.map(lambda text: model.predict([text]), texts))
    assert found == [model.predict([text]) for text in texts]


def test_an_n_best_list_gives_slots_in_the_hypothesis_that_it_names(model):
    lists = [["", "Play JAZZ", "lay jas"], ["lights on"], [], ["", "?"]]
    heard, single, nothing, silence = model.predict(lists)
    assert (heard.intent, heard.text) == ("play", lists[0][heard.asr_index])
    assert [heard.text[s.start : s.end] for s in heard.slots] == [heard.text.split()[1]]
    (plain,) = model.predict(["lights on"])
    assert (single.intent, single.asr_index, plain.asr_index) == (plain.intent, 0, None)
    assert single.confidence == pytest.approx(plain.confidence, abs=1e-5)
    assert (nothing, silence) == (Prediction(""), Prediction("", asr_index=0))


def test_later_hypotheses_can_outvote_the_first(model):
    (prediction,) = model.predict([["stop", *["play jazz"] * 6]])
    assert prediction.intent == "play"


def test_readings_are_distinct_and_their_probabilities_add_up(model):
    (plain,), (rich,) = model.predict(["jazz"]), model.predict(["jazz"], top_k=12)
    assert (rich.intent, rich.slots) == (plain.intent, plain.slots)
    assert rich.readings[0] == Reading(plain.intent, plain.slots, rich.readings[0].probability)
    # Three intents; and one word is outside any slot, a genre or a room.
    assert len({(r.intent, r.slots) for r in rich.readings}) == len(rich.readings) == 9
    chances = [reading.probability for reading in rich.readings]
    assert chances == sorted(chances, reverse=True)
    in_scope = sum(model.predict(["jazz"], intents=[own])[0].confidence for own in model.intents)
    assert sum(chances) == pytest.approx(in_scope, rel=1e-4)

    (strict,) = model.predict(["jazz"], top_k=12, restrict_slots=True)
    with_genre = {r.intent for r in strict.readings for slot in r.slots if slot.type == "genre"}
    assert (len(strict.readings), with_genre) == (7, {"play"})
    assert sum(r.probability for r in strict.readings) == pytest.approx(in_scope, rel=1e-4)


def test_restricted_intents_keep_their_confidence_and_restrict_the_slots(model):
    (free,) = model.predict(["play jazz"], intents=["stop", "lights"])
    assert free.intent != "play"
    assert free.confidence < 0.5
    assert [slot.type for slot in free.slots] == ["genre"]
    (strict,) = model.predict(["play jazz"], intents=["stop"], restrict_slots=True)
    assert "genre" not in [slot.type for slot in strict.slots]


def test_a_threshold_rejects_what_is_less_sure(model):
    (kept,) = model.predict(["play jazz"])
    assert model.predict(["play jazz"], threshold=kept.confidence) == [kept]
    (lost,) = model.predict(["play jazz"], intents=["stop"], threshold=0.5)
    assert (lost.intent, lost.slots) == (None, ())
    assert 0 < lost.confidence < 0.5


def test_texts_without_words(model):
    assert model.predict(["", " ?! "]) == [Prediction(""), Prediction(" ?! ")]
    assert Prediction("").to_json() == {"text": "", "intent": None, "confidence": None, "slots": []}
    assert model.predict([]) == []


def test_bad_calls(model):
    with pytest.raises(TypeError, match="list of texts"):
        model.predict("play jazz")
    with pytest.raises(UserError, match=r"texts\[1\]: 1,025 words.*at most 1,024"):
        model.predict(["stop", ["go", "go " * 1025]])
    with pytest.raises(TypeError, match=r"texts\[0\] is None"):
        model.predict([None])
    for options, message in [
        ({"top_k": 0}, "1 to 100"),
        ({"threshold": 70}, "from 0 to 1"),
        ({"intents": ["Play"]}, "no intent 'Play'; choose from lights, play, stop"),
        ({"intents": []}, "intents is empty"),
    ]:
        with pytest.raises(UserError, match=message):
            model.predict([], **options)


def test_synonyms_resolve_in_any_spelling(model, toy_run):
    spec = dataclasses.replace(model.spec, synonyms={"genre": {"Hard-Rock": "Rock"}})
    renamed = Model(spec, load_folder(toy_run / "model").weights)
    found = renamed.predict(["play hard rock", "play jazz"])
    assert [prediction.slots[0].resolved for prediction in found] == ["Rock", None]


def test_slots_never_overlap_within_one_numeral(model):
    tagging = Tagging(1.0, [(0, 1, 0, 1.0), (1, 2, 1, 1.0)])
    slots = Reader(model.spec).slots("7:30", model.spec.normaliser.words("7:30"), tagging)
    assert [slot.value for slot in slots] == ["7:30"]


def test_init_from_keeps_all_that_was_learned_and_makes_room_for_more(
    toy_run, toy_config, tmp_path, write_rows
):
    rows = [{"text": "book a [dish : quiche]", "intent": "book", "asr": ["look a quiche"]}]
    path = write_rows(tmp_path / "new.jsonl", rows)
    task = registry.trainee(toy_config(f"data.train={path}", f"train.init_from={toy_run}/model"))
    old, new = load_folder(toy_run / "model"), task.export(task.initial_params())
    assert new.spec["intents"] == ["lights", "play", "stop", "book"]
    assert new.spec["encoder"]["words"] == [*old.spec["encoder"]["words"], "book", "quiche", "look"]
    assert {*new.spec["familiar_words"]} == {*old.spec["familiar_words"], "book", "a", "quiche"}
    np.testing.assert_array_equal(new.weights["table"][:-3], old.weights["table"])
    transitions = [saved.weights["network"]["crf"]["transitions"] for saved in (new, old)]
    np.testing.assert_array_equal(transitions[0][:5, :5], transitions[1])
    assert max(b.targets.tags.max() for b in epoch_batches(task.sampler)) == 5  # B-dish is last.


def test_frozen_vectors_know_words_that_training_never_saw(
    toy, tmp_path, jaxslu_command, write_rows
):
    """Also the intent head alone, on data without slots, under the paper's KL term."""
    words = {"good": 1, "fine": 1, "great": 1, "bad": -1, "poor": -1, "awful": -1}
    vectors = tmp_path / "words.vec"
    vectors.write_text("".join(f"{word} {3 * sign} {-3 * sign}\n" for word, sign in words.items()))
    rows = [{"text": w, "intent": "ab"[words[w] > 0], "asr": [f"so {w}"]} for w in words] * 10
    rows = [row for row in rows if row["text"] not in ("great", "awful")]
    keys = [
        f"data.{s}={write_rows(tmp_path / f'{s}.jsonl', rows)}" for s in ("train", "dev", "test")
    ]
    keys += [f"model.vectors={vectors}", "loss.recipe=paper", "loss.kl=1"]
    flags = [f"--config.{key}" for key in keys]
    jaxslu_command("train", f"--config={toy}/config.py", *flags, f"--workdir={tmp_path}/run")
    vectors.unlink()
    assert load_folder(tmp_path / "run/model").weights["table"][3].tolist() == [3, -3]
    found = jaxslu.load(tmp_path / "run/model").predict(["great", "awful"])
    assert [(prediction.intent, prediction.slots) for prediction in found] == [("b", ()), ("a", ())]
