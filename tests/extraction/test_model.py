"""The whole chain on the shipped documents. Tests share one model, as compiling is the cost."""

import json
import re
from types import SimpleNamespace

import numpy as np
import pytest

import jaxslu
from jaxslu import registry
from jaxslu.data.documents import SAMPLE, Document, Entity, Mention, read_documents, write_documents
from jaxslu.errors import DataError, UserError
from jaxslu.experiments.config_file import load_config
from jaxslu.extraction.lines import answer_documents
from jaxslu.extraction.views import continues
from jaxslu.store import load_folder, save_folder
from tests.conftest import epoch_batches

TEXT = "Peter Chen lives in Seattle. He works for Blue River Software."


@pytest.fixture(scope="module")
def model(sample_run):
    return jaxslu.load(sample_run / "model")


def task_of(*keys):
    return registry.trainee(load_config("extraction:sample", [f"--config.{key}" for key in keys]))


def facts(document):
    names = [[document.text[m.start : m.end] for m in e.mentions] for e in document.entities]
    return names, {
        (kind, names[head][0], names[tail][0]) for kind, head, tail, _ in document.relations
    }


def test_training_scores_clean_and_misheard_documents(sample_run):
    metrics = json.loads((sample_run / "metrics.json").read_text())
    assert metrics["evs"] > 0.5
    assert metrics["asr"]["simulated"]


def test_entities_and_relations_cross_sentences(model):
    assert facts(*model.predict([TEXT])) == (
        [["Peter Chen", "He"], ["Seattle"], ["Blue River Software"]],
        {("lives_in", "Peter Chen", "Seattle"), ("works_for", "Peter Chen", "Blue River Software")},
    )


def test_a_text_gives_the_same_in_any_company(model):
    texts = ["", TEXT, "?!", "seattle"]
    assert model.predict(texts) == [model.predict([text])[0] for text in texts]
    assert model.predict(texts)[0] == Document("")


def test_a_long_text_is_read_to_its_end_and_its_names_stay_one_entity(model):
    (document,) = model.predict([" ".join([TEXT] * 70)])
    cities = [entity for entity in document.entities if entity.type == "LOC"]
    starts = sorted(mention.start for city in cities for mention in city.mentions)
    assert starts == [match.start() for match in re.finditer("Seattle", document.text)]
    with pytest.raises(DataError, match=r"texts\[1\].*limit of 1,000,000"):
        model.predict(["", "a " * 500_001])


def test_punctuating_first_keeps_offsets_in_the_text_as_given(model):
    raw = "🎵  peter chen , lives in   seattle he works for BLUE RIVER software"
    punctuated = SimpleNamespace(punctuated=f"🎵 {TEXT}")
    (document,) = model.predict([raw], SimpleNamespace(predict=lambda texts: [punctuated]))
    assert document.text == raw
    assert facts(document)[0][-2:] == [["seattle"], ["BLUE RIVER software"]]


def test_predictions_can_be_scored_as_the_model_is(sample_run, tmp_path, jaxslu_command):
    data, output = SAMPLE / "dev.jsonl", tmp_path / "output.jsonl"
    output.write_text(jaxslu_command("predict", f"--model={sample_run}/model", f"--input={data}"))
    first = json.loads(output.read_text().splitlines()[0])
    mention = first["entities"][0]["mentions"][0]
    assert (first["id"], mention["value"]) == ("sample-17", "Laura Chen")
    scores = [
        json.loads(jaxslu_command("evaluate", f"--data={data}", flag, "--json"))
        for flag in (f"--predictions={output}", f"--model={sample_run}/model")
    ]
    assert scores[1].pop("mention_ece") < 0.2 and scores[1].pop("relation_ece") < 0.5
    assert scores[0] == scores[1]
    assert 0.5 < mention["confidence"] < 1


def test_train_ends_with_the_score_that_evaluate_gives(sample_run, tmp_path, jaxslu_command):
    documents = read_documents(SAMPLE / "dev.jsonl")
    text = "Peter Chen (CEO) joined Acme Corp. in 1990, for $1,600."
    names = {"PER": "Peter Chen (CEO)", "ORG": "Acme Corp."}
    spans = {kind: re.search(re.escape(name), text).span() for kind, name in names.items()}
    documents.append(Document(text, tuple(Entity(k, (Mention(*v),)) for k, v in spans.items())))
    write_documents(data := tmp_path / "data.jsonl", documents)
    task = task_of(f"data.test={data}", f"train.init_from={sample_run}/model")
    at_the_end = task.evaluate(saved := task.export(task.initial_params())).to_json()
    save_folder(tmp_path / "model", saved)
    # Training simulates hypotheses; `evaluate` takes those it is given.
    del at_the_end["asr"], at_the_end["intervals"]["asr"]
    flags = f"--data={data}", f"--model={tmp_path}/model", "--json"
    assert json.loads(jaxslu_command("evaluate", *flags)) == at_the_end


def test_a_bad_row_costs_the_others_nothing(model, tmp_path):
    texts = ["see [note : this] \t Seattle", "a " * 500_001, TEXT]
    lines = [json.dumps({"id": f"d{n}", "text": text}) for n, text in enumerate(texts)]
    (tmp_path / "in.jsonl").write_text("\n".join([*lines[:2], '{"text": ', lines[2]]))
    output = bytearray()
    with pytest.raises(DataError, match="error line"):
        for part in answer_documents(model.predict, str(tmp_path / "in.jsonl"), terminal=False):
            output += part
    first, long, broken, last = map(json.loads, output.splitlines())
    assert (first["text"], last["text"], last["id"]) == (texts[0], TEXT, "d2")
    assert long["id"] == "d1" and "limit of 1,000,000" in long["error"]
    assert "in.jsonl:3" in broken["error"]
    for row in first, last:
        for mention in (m for entity in row["entities"] for m in entity["mentions"]):
            assert row["text"][mention["start"] : mention["end"]] == mention["value"]


def test_a_terminal_gets_a_line_for_each_fact(model, tmp_path):
    (tmp_path / "texts.txt").write_text(f"{TEXT}\n\n")
    shown = b"".join(
        answer_documents(model.predict, str(tmp_path / "texts.txt"), terminal=True)
    ).decode()
    first, second, _ = shown.split("\n\n")
    assert first.startswith("PER: Peter Chen = He\n")
    assert "lives_in(Peter Chen, Seattle)" in first.splitlines()
    assert second == "(nothing)"


def test_long_documents_are_cut_to_a_pretrained_encoder(tiny_bert):
    task = task_of(f"model.encoder={tiny_bert}", "loss.recipe=baseline", "extraction.form=written")
    assert len(task.sampler.passages) > len(task.corpus.transcripts)
    for words, targets in epoch_batches(task.sampler):
        assert words.pieces.lengths.max() <= 32
        assert not continues(targets.tags[:, 0]).any()
        rows, slots = np.nonzero(targets.mentions.ends)
        assert (targets.tags[rows, targets.mentions.starts[rows, slots]] % 2 == 1).all()


def test_continuing_keeps_the_numbers_of_old_labels(sample_run, model, tmp_path):
    documents = read_documents(SAMPLE / "train.jsonl")
    renamed = [d._replace(relations=(d.relations[0]._replace(type="admires"),)) for d in documents]
    write_documents(tmp_path / "new.jsonl", renamed)
    keys = (
        f"train.init_from={sample_run}/model",
        f"data.train={tmp_path}/new.jsonl",
        "data.dev=None",
    )
    task = task_of(*keys, "loss.recipe=baseline")
    assert task.spec.relations == [*model.spec.relations, "admires"]
    assert len(task.dev) == 2
    with pytest.raises(UserError, match=r"set data\.language=en"):
        task_of(*keys, "data.language=de")


def test_utterances_are_refused_as_training_data(toy):
    with pytest.raises(DataError, match='no training document has "entities"'):
        task_of(f"data.train={toy}/train.jsonl")


def test_a_mentions_confidence_is_its_share_of_all_paths(sample_run):
    saved = load_folder(sample_run / "model")
    saved.spec["calibration"] = {}
    model, text = registry.find("extraction").restore(saved), "in seattle"
    seen, posteriors = [], model._posteriors
    model._posteriors = lambda lattice, rows: seen.append(lattice) or posteriors(lattice, rows)
    (entity,) = model.predict([text])[0].entities
    (lattice,), (mention,) = seen, entity.mentions
    moves, first, last = model._network.apply(
        {"params": saved.weights["network"]}, method=lambda network: network.crf.scores()
    )
    one, two = lattice.emissions[0, :2]
    odds = np.exp(np.float64((first + one)[:, None] + moves + (two + last)[None]))
    assert text[mention.start : mention.end] == "seattle"
    assert mention.confidence == pytest.approx(
        odds[:, lattice.tags[0, 1]].sum() / odds.sum(), abs=1e-4
    )
