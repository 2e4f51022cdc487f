import json
import shutil
import socket
import sys

import numpy as np
import pytest
import safetensors.numpy
import scipy.special
from tokenizers import Tokenizer

import jaxslu
from jaxslu.batches.inference import word_batches
from jaxslu.encoders.transformer import hub
from jaxslu.encoders.transformer.weights import read_pretrained
from jaxslu.errors import UserError
from jaxslu.store import load_folder


def textbook_states(folder, words):
    """One unpadded sentence, one head at a time, straight from the published names."""
    saved = safetensors.numpy.load_file(folder / "model.safetensors")
    w = {name.removeprefix("bert."): array.astype(float) for name, array in saved.items()}
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    encoded = tokenizer.encode(words, is_pretokenized=True)

    def dense(x, name):
        return x @ w[f"{name}.weight"].T + w[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)
        return x * w[f"{name}.LayerNorm.weight"] + w[f"{name}.LayerNorm.bias"]

    x = w["embeddings.word_embeddings.weight"][encoded.ids]
    x += w["embeddings.position_embeddings.weight"][: len(x)]
    x = norm(x + w["embeddings.token_type_embeddings.weight"][0], "embeddings")
    for layer in ("encoder.layer.0", "encoder.layer.1"):
        parts = [dense(x, f"{layer}.attention.self.{name}") for name in ("query", "key", "value")]
        heads = zip(*(np.split(part, 2, axis=1) for part in parts), strict=True)
        mixed = np.hstack([scipy.special.softmax(q @ k.T / 8**0.5, 1) @ v for q, k, v in heads])
        x = norm(x + dense(mixed, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
        hidden = dense(x, f"{layer}.intermediate.dense")
        hidden *= scipy.special.ndtr(hidden)
        x = norm(x + dense(hidden, f"{layer}.output.dense"), f"{layer}.output")
    return x[[encoded.word_ids.index(at) for at in range(len(words))]]


def batches_of(folder, sentences):
    spec, weights = read_pretrained(str(folder))
    batches = word_batches(sentences, lambda w: spec.speller(w, weights["table"]), 32)
    return spec.module(), {"params": weights["network"]["encoder"]}, batches


def test_states_are_those_of_textbook_bert_whatever_the_padding(tiny_bert):
    sentences = [["play", "jazzy", "blues", "x1", "now"], ["stops", "the", "pop", "on"]] * 4
    module, params, batches = batches_of(tiny_bert, sentences)
    ((places, batch),) = batches
    states = np.asarray(module.apply(params, batch))
    for row, at in enumerate(places[:2]):
        count = len(sentences[at])
        wanted = textbook_states(tiny_bert, sentences[at])
        np.testing.assert_allclose(states[row, :count], wanted, atol=2e-5)
        assert not states[row, count:].any()
    assert np.isfinite(states).all()


def test_a_word_without_pieces_keeps_its_place_and_special_tokens_stay_text(tiny_bert):
    ((_, batch),) = batches_of(tiny_bert, [["play", "\ufffd", "jazz", "[SEP]"]])[2]
    assert batch.pieces.firsts[0, :4].tolist() == [1, 2, 3, 4]
    ids = batch.distinct.ids[batch.index[0, : batch.pieces.lengths[0]]] - 1
    assert (ids[2], ids.tolist().count(3)) == (1, 1)


def test_too_many_pieces_are_refused_with_the_limit(tiny_bert):
    with pytest.raises(UserError, match=r"'play .* takes 33 positions, but the encoder has 32"):
        list(batches_of(tiny_bert, [["stop"], ["play"] * 31])[2])


def test_a_trained_model_needs_its_source_no_more(toy, tiny_bert, tmp_path, jaxslu_command):
    source = shutil.copytree(tiny_bert, tmp_path / "source")
    keys = [f"model.encoder={source}", "train.pretrained_rate=0.01", "train.learning_rate=0.03"]
    flags = [f"--config={toy}/config.py", f"--workdir={tmp_path}/run"]
    jaxslu_command("train", *flags, *(f"--config.{key}" for key in keys))
    shutil.rmtree(source)
    (answer,) = jaxslu.load(tmp_path / "run/model").predict(["play jazz"])
    assert (answer.intent, [slot.value for slot in answer.slots]) == ("play", ["jazz"])
    # Pieces that training never saw keep their pretrained vectors.
    before = read_pretrained(str(tiny_bert))[1]["table"]
    changed = (load_folder(tmp_path / "run/model").weights["table"] != before).any(axis=1)
    assert 10 < changed.sum() < len(before) - 26


@pytest.mark.parametrize("name", ["bilstn", "tests/missing", "./a/b", "/a/b", "a/b/c", ""])
def test_a_mistyped_encoder_stays_off_the_network(name, monkeypatch, tmp_path):
    monkeypatch.setattr(socket.socket, "connect", None)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tests").mkdir()
    with pytest.raises(UserError, match=r"is not a folder, a hub name|the folder has no"):
        hub.find_files(name)


def test_a_missing_extra_names_its_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(UserError, match=r'pip install "jaxslu\[pretrained\]"'):
        hub.find_files("minilm")


@pytest.mark.parametrize(
    ("change", "message"),
    [({"model_type": "roberta"}, "model_type 'roberta'"), ({"num_hidden_layers": 3}, "damaged")],
)
def test_another_architecture_is_refused(tiny_bert, tmp_path, change, message):
    file = shutil.copytree(tiny_bert, tmp_path / "bert") / "config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(UserError, match=message):
        read_pretrained(str(file.parent))
