"""Each family computes what transformers does, and learns. write_tiny.py made the models."""

import dataclasses
import json
import shutil
from pathlib import Path

import jax
import numpy as np
import pytest
from tokenizers import Tokenizer

import jaxslu
from jaxslu.batches.inference import word_batches
from jaxslu.config import Config
from jaxslu.encoders import Origin, draw_up, from_json
from jaxslu.encoders.transformer.families import FAMILIES
from jaxslu.errors import UserError
from jaxslu.store import load_folder
from tests.conftest import read_pretrained

TINY = Path(__file__).with_name("tiny")
SENTENCES = [text.split() for text in json.loads((TINY / "texts.json").read_text())]
each_family = pytest.mark.parametrize("family", FAMILIES)


def batch_of(spec, sentences, table=None):
    speller = spec.speller([word for words in sentences for word in words], table)
    lengths = np.array([len(words) for words in sentences], np.int32)
    filled = np.arange(spec.most_positions) < lengths[:, None]
    return speller.batch(filled * (filled.cumsum().reshape(filled.shape) - 1), lengths), filled


def pieces_of(spec, words):
    batch, _ = batch_of(spec, [words])
    return (batch.distinct.ids[batch.index[0, : batch.pieces.lengths[0]]] - 1).tolist()


@jax.jit(static_argnums=0)
def states_of(module, weights, batch):
    return module.apply({"params": weights["network"]["encoder"]}, batch)


@each_family
def test_states_are_those_of_transformers_whatever_the_padding(family):
    spec, weights = read_pretrained(str(TINY / family))
    spec = from_json(json.loads(json.dumps(spec.to_json())))
    batch, filled = batch_of(spec, [*SENTENCES, []], weights["table"])
    states = np.asarray(states_of(spec.network(), weights, batch))
    np.testing.assert_allclose(states[filled], np.load(TINY / family / "states.npy"), atol=1e-5)
    assert not states[~filled].any()


@each_family
def test_single_words_get_the_pieces_of_running_text(family):
    spec, _ = read_pretrained(str(TINY / family))
    published = Tokenizer.from_file(str(TINY / family / "tokenizer.json"))
    rng, letters = np.random.default_rng(0), [*"playzZë7:-'明🎵", "the", "Play"]
    for _ in range(30):
        words = ["".join(rng.choice(letters, rng.integers(1, 4))) for _ in range(5)]
        assert pieces_of(spec, words) == published.encode(" " + " ".join(words)).ids


@each_family
def test_a_spec_is_cased_if_its_pieces_are(family):
    spec, _ = read_pretrained(str(TINY / family))
    assert spec.cased == (family not in ("distilbert", "mpnet"))
    assert spec.cased == (pieces_of(spec, ["Play"]) != pieces_of(spec, ["play"]))
    assert from_json(spec.to_json()).cased == spec.cased


def test_a_model_of_format_1_is_not_cased():
    saved = load_folder(TINY.parents[1] / "fixtures/format-1/models/bert")
    assert not from_json(saved.spec["encoder"]).cased


@pytest.mark.parametrize("family", ["bert", "roberta", "mpnet"])
def test_a_word_without_pieces_keeps_its_place_and_special_tokens_stay_text(family):
    spec, _ = read_pretrained(str(TINY / family))
    batch, _ = batch_of(spec, [["play", "", "\ufffd", "jazz"]])
    assert (np.diff(batch.pieces.firsts[0, :4]) > 0).all()
    pieces = pieces_of(spec, ["[SEP]", "</s>"])
    assert pieces.count(pieces[-1]) == 1


def test_too_many_pieces_are_refused_with_the_limit():
    spec, _ = read_pretrained(str(TINY / "roberta"))
    with pytest.raises(UserError, match=r"'the .* takes 161 positions, but the encoder has 160"):
        list(word_batches([["stop"], ["the"] * 159], spec.speller, spec.most_positions))


@pytest.mark.parametrize(
    ("family", "size", "given", "wanted"),
    [
        ("bert", 384, None, 1e-4),
        ("bert", 768, None, 5e-5),
        ("bert", 1024, None, 2e-5),
        ("roberta", 768, None, 3e-5),
        ("roberta", 768, 0.0, 0.0),
    ],
)
def test_the_rate_suits_the_family_and_width_unless_it_is_set(family, size, given, wanted):
    spec, weights = read_pretrained(str(TINY / family))
    wide = dataclasses.replace(spec, sizes=spec.sizes._replace(size=size))
    config = Config().changed({"train.pretrained_rate": given})
    assert draw_up(config, Origin(wide, weights), [], np.zeros(0)).rate == pytest.approx(wanted)


@each_family
def test_a_family_learns_and_then_needs_its_source_no_more(
    family, toy, write_rows, tmp_path, jaxslu_command
):
    # Short rows of one length compile one shape, which all families but MPNet share.
    rows = [
        {"text": text.format(value), "intent": intent}
        for intent, texts, values in [
            ("play", ["play [genre : {}]", "[genre : {}] music"], ["jazz", "rock", "folk"]),
            ("lights", ["[room : {}] lights", "bright [room : {}]"], ["hall", "kitchen", "garden"]),
        ]
        for text in texts
        for value in values
    ]
    source = shutil.copytree(TINY / family, tmp_path / "source")
    keys = [f"model.encoder={source}", "train.pretrained_rate=0.01", "loss.recipe=baseline"]
    keys += [f"data.train={write_rows(tmp_path / 'train.jsonl', rows * 8)}", "data.test="]
    keys += [f"data.dev={write_rows(tmp_path / 'dev.jsonl', rows)}", "train.epochs=8"]
    flags = [f"--config={toy}/config.py", f"--workdir={tmp_path}/run"]
    jaxslu_command("train", *flags, *(f"--config.{key}" for key in keys))
    shutil.rmtree(source)

    answers = jaxslu.load(tmp_path / "run/model").predict(["play jazz", "kitchen lights"])
    found = [(one.intent, [(slot.type, slot.value) for slot in one.slots]) for one in answers]
    assert found == [("play", [("genre", "jazz")]), ("lights", [("room", "kitchen")])]
    # Pieces that training never saw keep their pretrained vectors.
    before = read_pretrained(str(TINY / family))[1]["table"]
    changed = (load_folder(tmp_path / "run/model").weights["table"] != before).any(axis=1)
    assert 10 < changed.sum() < 50
