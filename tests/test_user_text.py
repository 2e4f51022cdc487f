"""A user's text and values come back as given, through the real commands and trained models."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import jaxslu
from jaxslu.text import Normaliser

SEEDED = settings(max_examples=100, derandomize=True, deadline=None, database=None)
FRAGMENTS = [*"aİß7 .,-'$#()[]楽ب👍\u0301\u200b", "[Music]", "7:30", "play ", " jazz", "Acme "]
TEXTS = st.lists(
    st.lists(st.sampled_from(FRAGMENTS), max_size=6).map("".join) | st.text(max_size=8),
    min_size=1,
    max_size=3,
)
ANNOTATED = {
    "play [Hello (Live)](song)": ["Hello (Live)"],
    "learn [F#](key)": ["F#"],
    "learn [F](key)": ["F"],
    "what is 5 [-](sign) 3": ["-"],
    "wake at [7](hour):[30](minute)": ["7", "30"],
    "سافر ب[القاهرة](to)": ["القاهرة"],
}


def answers(jaxslu_command, model, texts):
    (path := model.with_name("requests.txt")).write_text("\n".join(texts), encoding="utf-8")
    lines = jaxslu_command("predict", f"--model={model}", f"--input={path}").splitlines()
    found = list(map(json.loads, lines))
    assert [answer["text"] for answer in found] == texts
    return found


def test_annotated_values_survive_conversion_and_training(toy, tmp_path, jaxslu_command):
    examples = "".join(f"    - {marked}\n" for marked in ANNOTATED)
    nlu, rows = tmp_path / "nlu.yml", tmp_path / "rows.jsonl"
    nlu.write_text(f"nlu:\n- intent: ask\n  examples: |\n{examples * 16}", encoding="utf-8")
    jaxslu_command("convert", f"--input={nlu}", f"--output={rows}")
    keys = [f"data.train={rows}", f"data.dev={nlu}", "data.test=None", "loss.recipe=baseline"]
    flags = [f"--config.{key}" for key in [*keys, "train.epochs=8"]]
    jaxslu_command("train", f"--config={toy}/config.py", f"--workdir={tmp_path}/run", *flags)

    texts = [row.text for row in jaxslu.data.read_examples(nlu)[: len(ANNOTATED)]]
    texts += ["learn F# [Applause]", "[MUSIC PLAYING]"]
    found = answers(jaxslu_command, tmp_path / "run/model", texts)
    assert [[s["value"] for s in a["slots"]] for a in found] == [*ANNOTATED.values(), ["F#"], []]
    assert [answer["intent"] for answer in found[-2:]] == ["ask", None]


def test_a_request_is_never_parsed_for_annotation(toy_run, tmp_path, write_rows, jaxslu_command):
    texts = ["play [inaudible 00:01:23] by queen", "play help [live: 1965", "play [genre : jazz]"]
    path = write_rows(tmp_path / "requests.jsonl", [{"text": text} for text in texts])
    lines = jaxslu_command("predict", f"--model={toy_run}/model", f"--input={path}").splitlines()
    assert [json.loads(line)["text"] for line in lines] == texts


@pytest.mark.parametrize("period", "。．")
def test_marks_are_those_of_the_training_text(tmp_path, jaxslu_command, period):
    text = f"它的型号是X5{period}大家都喜欢{period}"
    (talks := tmp_path / "talks").mkdir()
    for number in range(5):
        (talks / f"{number}.txt").write_text(text * (20 + number), encoding="utf-8")
    flags = [f"--config.data.train={talks}", f"--workdir={tmp_path}/run"]
    jaxslu_command("train", "--config=punctuation:trigram", *flags)
    (answer,) = answers(jaxslu_command, tmp_path / "run/model", [text.replace(period, "")])
    assert answer["punctuated"] == text


@pytest.fixture(scope="module")
def models(toy_run, sample_run):
    marks = Path(__file__).with_name("fixtures") / "format-2/models/trigram"
    return [jaxslu.load(folder) for folder in (toy_run / "model", sample_run / "model", marks)]


@SEEDED
@given(TEXTS)
def test_any_text_comes_back_with_values_cut_from_it(models, texts):
    found = (model.predict(texts) for model in models)
    for text, prediction, document, marked in zip(texts, *found, strict=True):
        assert prediction.text == document.text == marked.text == text
        assert [*filter(str.isalnum, marked.punctuated)] == [*filter(str.isalnum, text)]
        assert all(s.value and text[s.start : s.end] == s.value for s in prediction.slots)
        mentions = [mention for entity in document.entities for mention in entity.mentions]
        assert all(0 <= mention.start < mention.end <= len(text) for mention in mentions)
        assert Normaliser().forms(text) or not (prediction.intent or mentions)
