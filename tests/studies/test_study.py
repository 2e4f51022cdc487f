"""The whole chain, offline: the shipped documents, tiny models, `transcribe` and the page."""

import json
import re
from types import SimpleNamespace

import pytest

from jaxslu import registry, train
from jaxslu.data.documents import SAMPLE, Document, Entity, Mention, read_documents, write_documents
from jaxslu.report.page import render_page
from jaxslu.studies import conducting, report
from jaxslu.studies.findings import AUTO, NEURAL
from jaxslu.text import Normaliser

DATA = f"--data={SAMPLE / 'train.jsonl'}"


@pytest.fixture(scope="module")
def models(tmp_path_factory, sample_run):
    folder = tmp_path_factory.mktemp("study")
    texts = [document.text for document in read_documents(SAMPLE / "train.jsonl")]
    (folder / "text.txt").write_text("\n".join(texts * 3))
    flags = [f"--config.data.train={folder}/text.txt", f"--workdir={folder}/run"]
    train.command.run(train.main, ["--config=punctuation:trigram", *flags])
    return {"model": sample_run / "model", "auto_period": folder / "run/model"}


def test_the_whole_chain(models, tmp_path, jaxslu_command):
    heard = tmp_path / "heard.jsonl"
    jaxslu_command(
        "transcribe", f"--input={SAMPLE}/train.jsonl", f"--output={heard}", "--recogniser=simulated"
    )
    flags = [f"--{name}={folder}" for name, folder in models.items()]
    printed = jaxslu_command(
        "study", DATA, *flags, f"--asr={heard}", "--wers=0.1", f"--output={tmp_path}"
    )
    results = json.loads((tmp_path / "study.json").read_text())
    assert [each["name"] for each in results["recognisers"]] == [
        "transcript",
        "simulated 10.0%",
        "heard",
    ]
    assert [each["simulated"] for each in results["recognisers"]] == [False, True, True]
    clean, _, worst = results["scores"]["evs"]["All Punct"]
    assert worst["high"] < clean["value"] > 0.8
    w = results["fits"]["evs"][AUTO]["w"]
    assert 0 < w["low"] < w["value"] < w["high"]
    assert "The condition Neural needs --punctuation." in printed
    page = (tmp_path / "study.html").read_text()
    assert (page.count("<svg"), page.count("59.7 / 27.3")) == (3, 1)


def test_each_condition_reaches_the_model(tmp_path):
    def finder(pattern):
        def find(text):
            spans = [found.span(1) for found in re.finditer(pattern, text)]
            return Document(text, tuple(Entity("PER", (Mention(*span),)) for span in spans))

        return SimpleNamespace(
            normaliser=Normaliser(), find=find, predict=lambda texts: list(map(find, texts))
        )

    def punctuator(mark):
        def predict(texts):
            return [SimpleNamespace(punctuated=text.replace("bob", f"bob{mark}")) for text in texts]

        return SimpleNamespace(predict=predict)

    # The model finds a name only before a mark, and the baseline only before a period.
    model, baseline = finder(r"(\w+)[:,.?]"), finder(r"(\w+)\.")
    write_documents(tmp_path / "data.jsonl", [model.find("Ann: ask Bob, or Cy, about Di?")])
    (tmp_path / "heard.txt").write_text("ann ask bob or cy about who")
    punctuators = {AUTO: punctuator(""), NEURAL: punctuator(",")}
    paths = [str(tmp_path / name) for name in ("data.jsonl", "heard.txt")]
    task = registry.find("extraction")
    found = conducting.conduct(
        conducting.Plan(paths[0], task, [model, baseline], punctuators, paths[1:])
    )
    results = found.to_json()
    clean, heard = zip(*results["scores"]["evs"].values(), strict=True)
    assert [score["value"] for score in clean] == [1, 0.75, 0.25, 0, 0.25]
    assert heard[0]["value"] == (3 - 0.5625) / 4
    assert results["recognisers"][1]["wer"] == 1 / 7
    assert [gains[0]["value"] for gains in results["gains"]["evs"].values()] == [1, 0.5, 0, 0, 0.25]
    assert report.blocks(found)[1].series["Period,Comma"][0] == 75
    # One document leaves nothing to resample.
    assert not re.search(r'"(low|high)": [^n]', json.dumps(results))
    shown = render_page("", report.blocks(found), {})
    assert "No intervals" in shown and not re.search(r"\d \[", shown)


def test_intents_and_slots_get_their_curve(toy, toy_run, tmp_path, jaxslu_command):
    flags = f"--data={toy}/test.jsonl", f"--model={toy_run}/model", f"--output={tmp_path}"
    results = json.loads(jaxslu_command("study", *flags, f"--baseline={toy_run}/model", "--json"))
    scores = json.loads((toy_run / "metrics.json").read_text())
    clean, heard = results["scores"]["intent_accuracy"]["Hypotheses"]
    assert clean["value"] == pytest.approx(scores["transcript"]["intent_accuracy"])
    assert heard["value"] == pytest.approx(scores["asr"]["intent_accuracy"])
    assert results["recognisers"][1]["wer"] == pytest.approx(scores["asr"]["wer"])
    assert (tmp_path / "study.html").read_text().count("<svg") == 2
    assert "does not apply" in jaxslu_command("study", *flags, "--punctuation=x", fails=True)


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--wers=ten", "give fractions"),
        ("--wers=7.6", "0.15 for 15%"),
        ("--model={auto_period}", "give it as --punctuation"),
        ("--auto_period={model}", "give one for punctuation"),
        ("--asr={output}/study.json", "study.json would become part of the input"),
    ],
)
def test_a_mistake_gets_its_remedy(models, tmp_path, jaxslu_command, flag, message):
    flags = DATA, f"--model={models['model']}", f"--output={tmp_path}"
    assert message in jaxslu_command(
        "study", *flags, flag.format(**models, output=tmp_path), fails=True
    )
