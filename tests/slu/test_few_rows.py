"""The linear model, its blend with the network, cross-validation, scope and advice."""

import json
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
import scipy.optimize
from sklearn.metrics import roc_auc_score

import jaxslu
from jaxslu import registry, train
from jaxslu.data import Example, read_examples
from jaxslu.data.holdout import fold_numbers
from jaxslu.errors import UserError
from jaxslu.experiments.config_file import load_config
from jaxslu.slu import advice, blending, linear
from jaxslu.slu.grams import Bags, Grams, grams_of
from jaxslu.slu.linear import Lessons, Linear
from jaxslu.slu.predictions import Prediction
from jaxslu.text import Normaliser
from tests.conftest import epoch_batches

BOT = Path(__file__).with_name("bot.yml")
FOREIGN = ["xylophone quartz", "photosynthesis", "7 ½ élk", "курс биткоина"]


def sentences(count, seed):
    rng = random.Random(seed)
    return [
        rng.choices(["a", "be", "sea", "Ďee", "三", "seed"], k=rng.randint(1, 5))
        for _ in range(count)
    ]


def fit(texts, intents, count, before=None):
    lessons = Lessons([text.split() for text in texts], np.array(intents), np.ones(len(texts)))
    return Linear.fit(lessons, np.zeros((len(texts), 0)), count, before)


def logits(model, *texts):
    return model.logits([text.split() for text in texts], np.zeros((len(texts), 0)))


def learner_of(path, *keys):
    keys = f"data.train={path}", *keys
    return registry.trainee(load_config("default", [f"--config.{key}" for key in keys]))


@pytest.fixture(scope="module")
def bot(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bot") / "run"
    flags = ["--config=default", f"--config.data.train={BOT}", f"--workdir={folder}"]
    train.command.run(train.main, flags)
    return folder


@pytest.mark.parametrize("most", [20, 1000])
def test_rows_are_tf_idf_in_two_halves_with_unknown_grams_counted(most):
    known, asked = sentences(12, 0), [*sentences(5, 1), ["unheard", "a"], []]
    grams = Grams.learn(Bags.of(known), np.ones(12), most)
    kept = grams.keys.tolist()

    def rarity(key):
        return np.log(13 / (1 + (key in kept) * sum(key in grams_of(own) for own in known))) + 1

    def value(key, bag):
        return rarity(key) / np.sqrt(2 * sum(rarity(k) ** 2 for k in bag if k % 2 == key % 2))

    wanted = [[value(k, bag) if k in bag else 0 for k in kept] for bag in map(grams_of, asked)]
    assert len(kept) <= most
    np.testing.assert_allclose(grams.matrix(Bags.of(asked)).toarray(), wanted, 1e-5)


def test_the_linear_model_is_near_the_optimum_that_scipy_finds():
    rng, said = np.random.default_rng(0), sentences(30, 2)
    lessons = Lessons(said, rng.integers(3, size=30), rng.uniform(0.2, 1, 30))
    summaries = rng.normal(size=(30, 4)) / 2
    model = Linear.fit(lessons, summaries, 3)
    centred = summaries - np.average(summaries, 0, lessons.weights)
    rows = np.hstack([model.grams.matrix(Bags.of(said)).toarray(), linear.SUMMARY_SCALE * centred])
    rows = np.pad(
        np.pad(rows, ((0, 1), (0, 0))), ((0, 0), (0, 1)), constant_values=linear.BIAS_SCALE
    )
    labels, weights = [*lessons.intents, 3], [*lessons.weights, lessons.weights.sum() / 3]

    def chances(scores):
        return scipy.special.softmax(np.pad(scores, ((0, 0), (0, 1))), axis=1)

    def loss(x):
        found = chances(rows @ x.reshape(-1, 3))
        slopes = rows.T @ ((found - np.eye(4)[labels]) * np.c_[weights])[:, :3]
        value = linear.PENALTY / 2 * x @ x - weights @ np.log(found[range(31), labels])
        return value, slopes.ravel() + linear.PENALTY * x

    best = scipy.optimize.minimize(loss, np.zeros(3 * rows.shape[1]), jac=True, method="L-BFGS-B")
    wanted = chances(rows[:-1] @ best.x.reshape(-1, 3))
    np.testing.assert_allclose(chances(model.logits(said, summaries)), wanted, atol=0.03)


def test_a_lone_intent_is_still_told_from_nothing():
    found = logits(fit(["play jazz", "play rock"], [0, 0], 1), "play jazz", "xyz")[:, 0]
    assert found[0] > 2 and found[1] < -1


def test_a_continued_linear_model_keeps_the_intents_that_the_new_rows_lack():
    old = fit(["play jazz", "lights on"], [0, 1], 2)
    new = fit(["play some rock", "order food"], [0, 2], 3, old)
    assert logits(new, "lights on", "play jazz", "order food").argmax(axis=1).tolist() == [1, 0, 2]


@pytest.mark.parametrize(
    ("rows", "skill", "low", "high"), [(2000, 2, 1.7, 2.3), (2000, -1, 0, 0), (6, 2, 0, 0.3)]
)
def test_the_network_is_weighed_by_what_held_out_rows_show(rows, skill, low, high):
    rng = np.random.default_rng(0)
    intents = rng.integers(5, size=rows)
    # With unit noise, the best weight of an expert is its lead.
    first, second = (lead * np.eye(5)[intents] + rng.normal(size=(rows, 5)) for lead in (1, skill))
    fitted = blending.blend(first, second, intents)
    assert fitted.linear_weight == pytest.approx(1, abs=0.3)
    assert low <= fitted.network_weight <= high


@pytest.mark.parametrize("rows", [0, 5, 19, 200])
def test_the_threshold_rejects_the_stated_share_of_new_requests(rows):
    rng = np.random.default_rng(0)
    shares = [blending.threshold(rng.random(rows), 0.05) for _ in range(2000)]
    assert np.mean(shares) == pytest.approx(0.05 * bool(rows), abs=0.004)


@pytest.mark.parametrize("seed", range(5))
def test_folds_keep_groups_whole_and_leave_every_intent_a_row(seed):
    rng = random.Random(seed)
    rows = [Example(f"w{rng.randrange(25)}", f"i{rng.randrange(12)}") for _ in range(40)]
    numbers = fold_numbers(rows, 3, Normaliser("en"))
    assert len({(row.text, n) for row, n in zip(rows, numbers, strict=True)}) == len(
        {r.text for r in rows}
    )
    for fold in range(3):
        left = {row.intent for row, n in zip(rows, numbers, strict=True) if n != fold}
        assert left == {row.intent for row in rows}


@pytest.mark.parametrize("recipe", ["robust", "paper"])
def test_no_part_of_a_folds_model_meets_the_rows_that_score_it(tmp_path, write_rows, recipe):
    names = [f"{a}{b}x" for a in "bcdfg" for b in "aeiou"]
    rows = [{"text": f"say {w}", "intent": w[0], "asr": [f"lay {w}z"]} for w in names]
    learner = learner_of(
        write_rows(tmp_path / "a.jsonl", rows), f"loss.recipe={recipe}", "model.word_dropout=0"
    )
    assert sorted(row.text for fold in learner.folds for row in fold.dev) == [
        r["text"] for r in rows
    ]
    for fold in learner.folds:
        held = {row.text[4:] for row in fold.dev}
        known = fold.spec.encoder.words.items
        seen = {
            known[words.distinct.ids[at] - 1]
            for words, _ in epoch_batches(fold.sampler)
            for at in words.index[words.lengths > 0, 1]
        }
        assert seen == {w + end for w in {*names} - held for end in ("", "z")}
        keys = fold.completed(fold._saved({"table": np.zeros((99, 1))})).weights["linear"]["keys"]
        assert {w for w in names if grams_of(["say", w]) <= {*keys.tolist()}} == {*names} - held
        assert (fold.objective, fold.dev_scores({})) == (learner.objective, {})


def test_rows_that_were_only_held_out_are_learned_in_the_end_and_named_dev_rows_never(
    toy, tmp_path, write_rows
):
    def learns_dev(learner):
        keys = {*learner.export(learner.initial_params()).weights["linear"]["keys"].tolist()}
        return all(grams_of(learner.spec.read(row.text)) <= keys for row in learner.dev)

    rows = [{"text": f"say {a}{b}x", "intent": a} for a in "bc" for b in "aeiou"]
    path, small = write_rows(tmp_path / "a.jsonl", rows), ["model.units=4", "model.word_size=4"]
    held = learner_of(path, "train.folds=1", *small)
    assert learns_dev(held)
    with pytest.raises(UserError, match="learned the held-out rows"):
        held.evaluate(None)
    dev = write_rows(tmp_path / "b.jsonl", [{"text": "say byx", "intent": "b"}])
    assert not learns_dev(learner_of(path, f"data.dev={dev}", *small))
    with pytest.raises(UserError, match="takes the place of dev rows"):
        learner_of(path, f"data.dev={dev}", "train.folds=3")


def test_a_small_bot_is_sure_of_its_own_examples_and_of_nothing_foreign(bot):
    model, rows = jaxslu.load(bot / "model"), read_examples(BOT)
    assert len(rows) == 44
    for row, found in zip(rows, model.predict([row.text for row in rows]), strict=True):
        assert (found.intent, found.out_of_scope) == (row.intent, False)
        assert found.confidence > 0.8
        assert [(s.start, s.end, s.type) for s in found.slots] == [s[:3] for s in row.slots]
    assert max(found.confidence for found in model.predict(FOREIGN)) < 0.3


def test_its_scores_are_of_rows_that_were_not_learned(bot):
    scores = json.loads((bot / "metrics.json").read_text())
    assert (scores["folds"], scores["transcript"]["rows"]) == (3, 43)  # One intent has one row.
    assert 0.4 < scores["transcript"]["intent_accuracy"] < 0.9
    assert "Intents that need more rows" in (bot / "report.html").read_text()
    saved = b"".join(file.read_bytes() for file in (bot / "model").iterdir())
    assert b"talk to" not in saved


def test_rows_out_of_scope_get_scores_of_their_own(
    toy_run, toy, tmp_path, write_rows, jaxslu_command
):
    known = [(row.text, row.intent) for row in read_examples(toy / "test.jsonl")]
    rows = [*known, *((text, "Out of scope") for text in [*FOREIGN, "stop the music"])]
    path = write_rows(tmp_path / "a.jsonl", [{"text": t, "intent": i} for t, i in rows])
    printed = jaxslu_command("evaluate", f"--data={path}", f"--model={toy_run}/model", "--json")
    scores, model = json.loads(printed)["transcript"], jaxslu.load(toy_run / "model")
    found = model.predict([text for text, _ in rows])
    sure, is_known = np.array([own.confidence for own in found]), np.arange(len(rows)) < len(known)
    assert [own.to_json().get("out_of_scope", False) for own in found] == [
        *(sure < model.threshold)
    ]
    assert scores["intent_accuracy"] == 1
    assert scores["out_of_scope_recall"] >= 0.8
    assert scores["out_of_scope_auroc"] == pytest.approx(roc_auc_score(is_known, sure), abs=0.01)
    assert scores["false_rejections"] == np.mean(sure[is_known] < model.threshold)


def test_a_learned_intent_for_foreign_requests_gives_low_confidence(
    toy, tmp_path, write_rows, jaxslu_command
):
    foreign = [
        {"text": f"what is {word}", "intent": "oos"} for word in ("love", "life", "pi", "art")
    ]
    rows = [*map(json.loads, (toy / "train.jsonl").read_text().splitlines()), *foreign]
    flags = [
        f"--config.data.train={write_rows(tmp_path / 'a.jsonl', rows)}",
        "--config.train.epochs=1",
    ]
    jaxslu_command("train", f"--config={toy}/config.py", *flags, f"--workdir={tmp_path}/run")
    (found,) = jaxslu.load(tmp_path / "run/model").predict(["what is life"])
    assert (found.intent, found.out_of_scope) == ("oos", True)
    assert found.confidence < 0.1


def test_advice_names_the_rows_and_words():
    def answered(line, text, intent, given, confidence=0.5, heard=None):
        row = Example(text, intent, source=f"a:{line}")
        return row, Prediction(heard or text, given, confidence)

    english = Normaliser("en")
    rows = [
        answered(1, "Stop!", "stop", "stop"),
        answered(2, "stop", "play", "stop", 0.95),
        answered(3, "halt", "stop", "play"),
        *(answered(4, "lights on", "lights", "lights") for _ in range(3)),
    ]
    confused, doubtful, contradicting, weak = (
        own.rows for own in advice.about_intents(rows, english)
    )
    assert confused == [["play", "stop", "stop (a:2); halt (a:3)", "2"]]
    assert doubtful == [["a:2", "stop", "play", "stop", "0.95"]]
    assert contradicting == [["stop", "stop (a:1); play (a:2)"]]
    assert weak == [["play", "1", "0"], ["stop", "2", "50"]]
    heard = [answered(1, "play jazz", "a", "a", heard=text) for text in ("lay jas", "play jas")]
    assert advice.lost_words(heard, english).rows == [["jazz", "2", "2"], ["play", "1", "2"]]


def test_the_same_command_again_gives_the_same_model_from_the_last_checkpoints(bot, tmp_path):
    again = shutil.copytree(bot, tmp_path / "run", ignore=shutil.ignore_patterns("model"))
    flags = ["--config=default", f"--config.data.train={BOT}", f"--workdir={again}"]
    train.command.run(train.main, flags)
    for name in "model/weights.safetensors", "metrics.json":
        assert (again / name).read_bytes() == (bot / name).read_bytes()
