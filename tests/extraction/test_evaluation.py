import json
import types

import pytest

from jaxslu.data.documents import Document, Entity, Mention, Relation
from jaxslu.data.documents.records import to_record
from jaxslu.extraction.scores import ExtractionScorer
from jaxslu.report import render_table
from jaxslu.tasks import tables
from jaxslu.tasks.evaluation import evaluate_model, evaluate_predictions
from jaxslu.text import Normaliser

TEXT = "Ida Berg left Volvo in 1990. Berg lives in Oslo."
NAMES = [("PER", "Ida Berg", "Berg"), ("ORG", "Volvo"), ("TIME", "1990"), ("LOC", "Oslo")]
SCORER = ExtractionScorer(Normaliser())
RELATIONS = [("job", 0, 1), ("home", 0, 3)]


def document(text=TEXT, names=NAMES, relations=RELATIONS, **fields):
    def mention(words):
        return Mention(text.rindex(words), text.rindex(words) + len(words))

    entities = tuple(Entity(label, tuple(map(mention, words))) for label, *words in names)
    return Document(text, entities, tuple(Relation(*each) for each in relations), **fields)


def scores(output, reference=None):
    result = evaluate_predictions(SCORER, [output], [reference or document()], "test")
    (found,) = result.scores.values()
    return found


def test_each_f1_asks_for_what_its_name_says():
    names = [("PER", "Ida Berg", "Berg"), ("LOC", "Volvo"), ("TIME", "in 1990"), ("LOC", "Oslo")]
    found = scores(document(names=names))
    assert (found["span_f1"], found["mention_f1"]) == (4 / 5, 3 / 5)
    assert (found["coreference_f1"], found["relation_f1"]) == (3 / 4, 1 / 2)
    assert "wer" not in found


def test_a_relation_needs_its_whole_entities_and_its_direction():
    split = document(names=[("PER", "Ida Berg"), *NAMES[1:], ("PER", "Berg")])
    assert (scores(split)["mention_f1"], scores(split)["relation_f1"]) == (1, 0)
    assert scores(document(relations=[("job", 1, 0), ("home", 0, 3)]))["relation_f1"] == 0.5


def test_spoken_form_of_a_written_reference_is_flawless():
    text = "ida berg left volvo in nineteen ninety berg lives in oslo"
    names = [("PER", "ida berg", "berg"), ("ORG", "volvo"), ("TIME", "nineteen ninety")]
    assert set(scores(document(text, [*names, ("LOC", "oslo")])).values()) == {1}


@pytest.mark.parametrize(
    ("wanted", "given", "f1"),
    [
        ("Acme Corp.", "Acme Corp", 1),
        ("C++ (CX)", "C++ (CX", 1),
        ("C++", "C", 0),
        (".NET", "NET", 0),
    ],
)
def test_only_unsaid_marks_at_an_edge_do_not_count(wanted, given, f1):
    text = f"use {wanted} now"
    sides = (document(text, [("X", name)], []) for name in (given, wanted))
    assert scores(*sides)["mention_f1"] == f1


def test_misheard_and_inserted_names_are_false_alarms():
    text = "ida berg left fall in nineteen ninety berg lives in oslo norway"
    found = scores(document(text, [("ORG", "fall"), ("LOC", "oslo"), ("LOC", "norway")], []))
    assert found["evs"] == pytest.approx((1 - 2 * 0.5625) / 5)
    assert (found["mention_f1"], found["wer"]) == (2 / 8, 2 / 11)


@pytest.mark.parametrize(("simulated", "verdict"), [(False, "more robust"), (True, "needs real")])
def test_a_model_against_its_baseline(simulated, verdict):
    def model(reads):
        def predict(texts):
            return [document(text) if reads(text) else Document(text) for text in texts]

        spec = types.SimpleNamespace(types=[], relations=[])
        return types.SimpleNamespace(predict=predict, spec=spec)

    references = [
        document(f"{TEXT} {'ha' * n}", asr=(f"um {TEXT}",), simulated=simulated) for n in range(5)
    ]
    robust, brittle = model(lambda _: True), model(lambda text: not text.startswith("um"))
    results = [evaluate_model(SCORER, each, references, "test") for each in (robust, brittle)]
    result = results[0].against(results[1], 0.01)
    metrics = json.loads(json.dumps(result.to_json()))
    assert (metrics["asr"]["rvs"], metrics["baseline"]["asr"]["rvs"]) == (1, 0)
    assert metrics["verdict"]["evs"]["asr"] == {"gain": 1, "low": 1, "high": 1}
    assert f"RVS: {verdict}" in render_table(tables.summary(result))
    assert next(tables.details(result)).rows[0] == ["PER", "10", *["100.00"] * 4]


def test_the_command_pairs_any_systems_documents_by_id(tmp_path, write_rows, jaxslu_command):
    heard = document(TEXT.replace("Oslo", "Boston"), [*NAMES[:3], ("LOC", "Boston")], id="b")
    files = {"data": [document(id="a"), document(id="b")], "predictions": [heard, document(id="a")]}

    def flags():
        return [
            f"--{k}={write_rows(tmp_path / f'{k}.jsonl', map(to_record, v))}"
            for k, v in files.items()
        ]

    def evs(*more):
        return json.loads(jaxslu_command("evaluate", *flags(), "--json", *more))["evs"]

    assert (evs(), evs("--min_text_match=0")) == pytest.approx(((9 - 0.5625) / 10, 1))
    files["predictions"].pop()
    assert "no prediction has the id 'a'" in jaxslu_command("evaluate", *flags(), fails=True)
