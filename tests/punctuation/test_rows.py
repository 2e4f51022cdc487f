import json

import pytest

from jaxslu.config import DataConfig
from jaxslu.data.passages import read_passages
from jaxslu.errors import DataError
from tests.conftest import load_splits

SAID = "Well, hello there.\nHow are you?\n"


def config(**paths):
    return DataConfig(**{"dev_share": 0.2} | paths)


def whisper(text):
    return json.dumps({"text": text, "segments": [], "language": "en"})


@pytest.mark.parametrize("name", ["call1.json", "call1.wav.json"])
def test_a_reference_is_never_replaced_by_a_result_beside_it(tmp_path, name):
    (tmp_path / "call1.txt").write_text(SAID)
    (tmp_path / name).write_text(whisper("Well hello there how, are you."))
    with pytest.raises(DataError, match=r"two different texts.*\*\.txt"):
        read_passages(str(tmp_path))
    assert [row.text for row in read_passages(f"{tmp_path}/*.txt")] == [" ".join(SAID.split())]


def test_whispers_forms_of_one_result_are_one_text(tmp_path):
    (tmp_path / "call1.txt").write_text(SAID)
    (tmp_path / "call1.json").write_text(whisper(" Well, hello there. How are you?"))
    (tmp_path / "call1.tsv").write_text("start\tend\ttext\n0\t900\tWell, hello there.\n")
    assert [row.id for row in read_passages(str(tmp_path))] == ["call1"]
    (tmp_path / "call2.txt").write_text("So, that is that. " * 50)
    train, dev, *_ = load_splits(config(train=tmp_path, test=tmp_path / "call1.txt"), "punctuation")
    assert {row.id for row in train + dev} == {"call2"}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a", "1\n00:00:01,000 --> 00:00:02,000\nHello.\n"),
        ("a.txt", "call 1 0.10 0.25 hello\ncall 1 0.40 0.20 there\n"),
        ("a.txt", "id\ttext\n1\tHello there.\n"),
        ("a.yml", "nlu:\n- intent: greet\n"),
        ("a.html", "<p>Hello, there.</p>"),
    ],
)
def test_nothing_but_prose_is_read_as_prose(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    with pytest.raises(DataError, match="speech"):
        read_passages(str(tmp_path / name))


def test_text_without_spaces_is_held_out_at_the_end_of_a_sentence(tmp_path):
    text = "今天天气很好，我们去公园。" * 20
    (tmp_path / "a.txt").write_text(text, encoding="utf-8")
    (train,), (dev,), *_ = load_splits(config(train=tmp_path, language="zh"), "punctuation")
    assert dev.text + train.text == text
    assert dev.text == "今天天气很好，我们去公园。" * 5


def test_train_ends_with_the_score_that_evaluate_gives(texts, trigram_run, jaxslu_command):
    flags = f"--data={texts}/test.txt", f"--model={trigram_run}/model", "--json"
    at_the_end = json.loads((trigram_run / "metrics.json").read_text())
    assert json.loads(jaxslu_command("evaluate", *flags)) == at_the_end


def test_a_short_text_has_no_interval(tmp_path, jaxslu_command):
    (tmp_path / "a.txt").write_text(SAID)
    (tmp_path / "b.txt").write_text(SAID.replace(",", ""))
    flags = f"--data={tmp_path}/a.txt", f"--predictions={tmp_path}/b.txt"
    assert "No intervals" in jaxslu_command("evaluate", *flags)
    scores = json.loads(jaxslu_command("evaluate", *flags, "--json"))
    assert scores["intervals"]["transcript"]["f1"] == {"value": 0.8, "low": None, "high": None}
