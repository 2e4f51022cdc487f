"""Finding and reading a pretrained model's files, in a folder and on a stand-in for the hub."""

import json
import shutil
import socket
import sys
from pathlib import Path
from unittest import mock

import huggingface_hub.errors
import pytest
from tokenizers import Tokenizer

from jaxslu.encoders.transformer import hub
from jaxslu.errors import UserError
from tests.conftest import read_pretrained

TINY = Path(__file__).with_name("tiny")
WORDS = ["Play", "jazz", "Zoë", "living-room", "7:30", "明日"]


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", None)


@pytest.fixture
def copy(tmp_path):
    return lambda family: shutil.copytree(TINY / family, tmp_path / family)


@pytest.fixture
def publish(monkeypatch, tmp_path):
    """Serves a folder under any hub name, into a real cache. Gives the files asked for."""
    cache, asked = tmp_path / "cache", []
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(cache))

    def serve(folder):
        def download(repository, file):
            asked.append(file)
            root, exists = (
                cache / f"models--{repository.replace('/', '--')}",
                (folder / file).exists(),
            )
            for name in ("refs", "snapshots/0", ".no_exist/0"):
                (root / name).mkdir(parents=True, exist_ok=True)
            (root / "refs/main").write_text("0")
            if exists:
                return shutil.copy(folder / file, root / "snapshots/0")
            (root / ".no_exist/0" / file).touch()
            raise huggingface_hub.errors.RemoteEntryNotFoundError("404", response=mock.MagicMock())

        monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
        return asked

    return serve


def change(file, **settings):
    file.write_text(json.dumps(json.loads(file.read_bytes()) | settings))


def bare(folder):
    """Leaves the vocabulary as older releases of transformers saved it."""
    Tokenizer.from_file(str(folder / "tokenizer.json")).model.save(str(folder))
    (folder / "tokenizer.json").unlink()
    return folder


def pieces(folder, words=WORDS):
    speller = read_pretrained(str(folder))[0].speller(words)
    return speller.ids.tolist(), speller.ends


@pytest.mark.parametrize("family", ["bert", "distilbert", "roberta", "mpnet"])
def test_a_bare_vocabulary_gives_the_same_pieces(family, copy):
    assert pieces(bare(copy(family))) == pieces(TINY / family)


def test_a_bare_vocabulary_saved_on_windows_gives_the_same_pieces(copy):
    file = bare(copy("mpnet")) / "vocab.txt"
    file.write_text(file.read_text("utf-8"), "utf-8-sig", newline="\r\n")
    assert pieces(file.parent) == pieces(TINY / "mpnet")


def test_a_bare_vocabulary_follows_its_settings(copy):
    folder = bare(copy("bert"))
    count = len((folder / "vocab.txt").read_bytes().splitlines())
    assert pieces(folder, ["Zoë", "明日"]) != pieces(folder, ["Zoe", "明"])
    change(folder / "tokenizer_config.json", strip_accents=True, tokenize_chinese_chars=False)
    assert pieces(folder, ["Zoë", "明日"]) == pieces(folder, ["Zoe", "明"])
    (folder / "added_tokens.json").write_text(json.dumps({"qq": count + 1, "xx": count}))
    assert pieces(folder, ["xx", "qq"])[0] == [count + 1, count + 2]
    assert read_pretrained(str(folder))[0].cased
    (folder / "tokenizer_config.json").unlink()
    assert not read_pretrained(str(folder))[0].cased


@pytest.mark.parametrize("family", ["xlm-roberta", "bert"], ids=["shards", "bare"])
def test_a_cached_model_asks_the_hub_nothing(family, copy, publish):
    asked = publish(bare(copy(family)) if family == "bert" else TINY / family)
    first = pieces("owner/name")
    asked.clear()
    assert pieces("owner/name") == first == pieces(TINY / family)
    assert not asked


@pytest.mark.parametrize(
    "setting",
    [
        {"model_type": "modernbert"},
        {"hidden_act": "relu"},
        {"position_embedding_type": "relative_key"},
        {"is_decoder": True},
        {"quantization_config": {"bits": 4}},
    ],
    ids=str,
)
def test_another_architecture_is_refused_from_its_config_alone(setting, copy, publish):
    asked = publish(folder := copy("bert"))
    change(folder / "config.json", **setting)
    with pytest.raises(UserError, match=f"owner/name has {next(iter(setting))} .* reads only"):
        read_pretrained("owner/name")
    assert asked == ["config.json"]


def test_a_vocabulary_that_needs_other_code_is_refused_before_the_weights(copy, publish):
    asked = publish(folder := bare(copy("bert")))
    change(folder / "tokenizer_config.json", tokenizer_class="BertJapaneseTokenizer")
    with pytest.raises(UserError, match="tokenizer_class 'BertJapaneseTokenizer'"):
        read_pretrained("owner/name")
    assert "model.safetensors" not in asked


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"num_hidden_layers": 3}, "lacks 'encoder.layer.2"),
        ({"intermediate_size": 32}, r"has the shape \(24, 16\)"),
        ({"model_type": "distilbert"}, "not a distilbert model"),
    ],
)
def test_weights_that_do_not_fit_the_config_are_refused(setting, message, copy):
    change((folder := copy("bert")) / "config.json", **setting)
    with pytest.raises(UserError, match=message):
        read_pretrained(str(folder))


@pytest.mark.parametrize("pattern", ["config.json", "tokenizer.json", "*index.json", "*-00002-*"])
def test_a_cut_or_missing_file_gives_one_message(pattern, copy):
    (file,) = copy("xlm-roberta").glob(pattern)
    file.write_bytes(file.read_bytes()[:-9])
    with pytest.raises(UserError, match="damaged"):
        read_pretrained(str(file.parent))
    file.unlink()
    with pytest.raises(UserError, match=f"has no .*{file.name}"):
        read_pretrained(str(file.parent))


def test_a_models_folder_wins_over_a_short_name_and_no_other_does(publish, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    publish(TINY / "bert")
    shutil.copytree(TINY / "roberta", "roberta-base")
    Path("minilm").mkdir()
    names = ["roberta-base", "minilm", "bert-base-cased"]
    assert [read_pretrained(name)[0].family for name in names] == ["roberta", "bert", "bert"]


@pytest.mark.parametrize("name", ["bilstn", "tests/missing", "./a/b", "/a/b", "a/b/c", ""])
def test_a_mistyped_encoder_stays_off_the_network(name, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tests").mkdir()
    with pytest.raises(UserError, match=r"is not a folder, a hub name|has no config\.json"):
        hub.find_files(name)


def test_a_missing_extra_names_its_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(UserError, match=r'pip install "jaxslu\[pretrained\]"'):
        hub.find_files("minilm")
