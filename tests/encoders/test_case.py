"""A cased encoder is shown capitals where the training text has them, and nowhere else."""

from pathlib import Path

import numpy as np
import pytest

import jaxslu
from jaxslu import registry

TINY = Path(__file__).with_name("tiny")


@pytest.fixture
def corpus_of(toy_config, write_rows, tmp_path):
    def corpus(family, rows, *keys):
        path = write_rows(tmp_path / "train.jsonl", rows)
        config = toy_config(f"model.encoder={TINY / family}", f"data.train={path}", *keys)
        learner = registry.find("slu").learner(config)
        words, arrays = np.array(learner.corpus.words), learner.corpus.arrays
        texts = map(" ".join, np.split(words[arrays.words], arrays.offsets[1:-1]))
        tags = map(np.ndarray.tolist, np.split(arrays.tags, arrays.offsets[1:-1]))
        return learner.spec, list(zip(texts, tags, strict=True))

    return corpus


def test_each_hypothesis_keeps_its_own_case_and_is_aligned_without_it(corpus_of):
    row = {"text": "Play [artist : AC/DC]", "intent": "play"}
    row["asr"] = ["play ac dc", "Lay Ac Dc"]
    spec, shown = corpus_of("bert", [row])
    assert shown == [
        ("Play AC DC", [0, 1, 2]),
        ("play ac dc", [0, 1, 2]),
        ("Lay Ac Dc", [-1, 1, 2]),
    ]
    assert (spec.cased, spec.familiar_words) == (True, ["ac", "dc", "play"])
    spec, shown = corpus_of("mpnet", [row])
    assert (spec.cased, [text for text, _ in shown]) == (False, ["play ac dc", "lay ac dc"])


def test_simulated_hypotheses_are_lower_case(corpus_of):
    _, (said, *heard) = corpus_of("bert", [{"text": "Play some Jazz", "intent": "play"}])
    assert said[0] == "Play some Jazz"
    assert "play some jazz" in [text for text, _ in heard]
    assert all(text.islower() for text, _ in heard)


def test_a_stray_capital_does_not_make_a_model_cased(corpus_of):
    rows = [{"text": text, "intent": "play"} for text in ["Play it", *["play jazz"] * 30]]
    spec, shown = corpus_of("bert", rows, "loss.recipe=baseline")
    assert (shown[0][0], spec.read("Play Jazz")) == ("play it", ["play", "jazz"])


def test_a_model_tells_words_apart_by_case(toy, write_rows, tmp_path, jaxslu_command):
    rows = [
        {"text": "play [band : Zoo]", "intent": "band"},
        {"text": "play [game : zoo]", "intent": "game"},
    ]
    keys = [f"model.encoder={TINY / 'bert'}", "train.pretrained_rate=0.01", "loss.recipe=baseline"]
    keys += [f"data.train={write_rows(tmp_path / 'train.jsonl', rows * 40)}", "data.test="]
    keys += [f"data.dev={write_rows(tmp_path / 'dev.jsonl', rows)}"]
    flags = [f"--config={toy}/config.py", f"--workdir={tmp_path}/run"]
    jaxslu_command("train", *flags, *(f"--config.{key}" for key in keys))
    answers = jaxslu.load(tmp_path / "run/model").predict(["play Zoo", "play zoo"])
    found = [(one.intent, [(slot.type, slot.value) for slot in one.slots]) for one in answers]
    assert found == [("band", [("band", "Zoo")]), ("game", [("game", "zoo")])]
