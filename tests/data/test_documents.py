import json
import random

import pytest

from jaxslu.data import write_corpus
from jaxslu.data.documents import (
    SAMPLE,
    Document,
    Entity,
    Mention,
    Relation,
    read_documents,
    write_documents,
)
from jaxslu.data.documents.document import CLASSES, KINDS, entity_of
from jaxslu.data.documents.files import Documents, holds_documents, read_collection
from jaxslu.data.documents.spoken_form import spoken
from jaxslu.errors import DataError
from jaxslu.text import Normaliser

NATIVE = {
    "text": "Mary joined Acme",
    "entities": [
        {"type": "PER.Individual", "mentions": [{"start": 0, "end": 4, "kind": "NAM"}]},
        {"type": "ORG", "mentions": [{"start": 12, "end": 16}]},
    ],
    "relations": [{"type": "Employment", "head": 0, "tail": 1}],
}
MARY = Document(
    "Mary joined Acme",
    (Entity("PER.Individual", (Mention(0, 4),)), Entity("ORG", (Mention(12, 16),))),
    (Relation("Employment", 0, 1),),
)


@pytest.fixture
def read(tmp_path):
    def read(content, name="documents.json"):
        path = tmp_path / name
        path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
        assert holds_documents(path)
        return [document._replace(source="") for document in read_documents(path)]

    return read


def values(document):
    return [
        (e.type, [document.text[m.start : m.end] for m in e.mentions]) for e in document.entities
    ]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(NATIVE),
        "\ufeff\r\n" + json.dumps(NATIVE) + "\r\n\r\n",
        json.dumps(NATIVE, indent=2),
        json.dumps([NATIVE], indent=1),
        json.dumps(NATIVE).replace('"text"', '"Text"').replace("NAM", "nam").replace("12", '"12"'),
        json.dumps(NATIVE).replace("12", "11.0").replace('"ORG"', '"ORG "'),
    ],
)
def test_native_files_as_people_save_them(read, content):
    assert read(content) == [MARY]


def test_the_first_document_needs_no_entities(read):
    assert read([{"text": "Hello"}, NATIVE]) == [Document("Hello"), MARY]


def test_writing_loses_nothing(tmp_path):
    mentions = Mention(0, 1, "PRO"), Mention(2, 6, "NOM", "Other")
    full = Document("🎵 band", (Entity("ORG", mentions, "GEN"),), (), ("a", "b"), "d1", "g", True)
    write_documents(tmp_path / "out.jsonl", [MARY, full])
    assert [d._replace(source="") for d in read_documents(tmp_path)] == [MARY, full]


@pytest.mark.parametrize("seed", range(20))
def test_any_documents_come_back_as_they_were_written(tmp_path, seed):
    draw = random.Random(seed)
    pieces = [
        "Ann",
        " ",
        "\n",
        "\r",
        "\u2028",
        "\ufeff",
        "\0",
        "🎵",
        "e\u0301",
        "[a : b]",
        '"',
        "東",
    ]

    def document(number):
        text = "".join(draw.choices(pieces, k=12)) + "x"
        edges = [at for at, character in enumerate(text) if not character.isspace()]

        def entity():
            spans = (sorted(draw.choices(edges, k=2)) for _ in range(draw.randint(1, 3)))
            own = (Mention(a, b + 1, draw.choice(KINDS), draw.choice("AB")) for a, b in spans)
            return entity_of(own, "A", draw.choice(CLASSES))

        entities = tuple(entity() for _ in range(draw.randrange(4)))
        relations = tuple(Relation("r", at, 0) for at in range(len(entities)))
        asr = tuple(draw.sample(["", text, " a "], draw.randrange(3)))
        return Document(text, entities, relations, asr, f"00{number}", "g", bool(asr))

    documents = list(map(document, range(5)))
    splits = draw.choices([None, "train", "dev", "test"], k=5)
    write_corpus(tmp_path / "out.jsonl", Documents(documents, splits))
    found = read_collection(str(tmp_path))
    assert ([d._replace(source="") for d in found.examples], found.splits) == (documents, splits)


def test_no_key_is_ignored_without_a_word(read, monkeypatch):
    said = []
    monkeypatch.setattr("jaxslu.data.notes.logger.warning", lambda *parts: said.append(parts[1]))
    entities = [{"type": "X", "wiki": 1, "mentions": [{"start": 0, "end": 4, "knid": "PRO"}]}]
    foreign = {"tokens": ["a"], "entities": [], "relations": [], "asr": ["b"]}
    read([{"text": "Mary", "entities": entities, "relation": []}, foreign])
    assert [note.split("'")[1] for note in said] == ["relation", "wiki", "knid", "asr"]


def test_types_spelled_almost_alike_are_named(read, monkeypatch):
    said = []
    monkeypatch.setattr("jaxslu.data.notes.logger.warning", lambda *parts: said.append(parts[1]))
    read([NATIVE, json.loads(json.dumps(NATIVE).replace("ORG", "Org"))])
    assert said == ["'ORG' and 'Org'"]


def test_convert_keeps_each_documents_split(tmp_path, jaxslu_command):
    for name in ("train", "test_revised"):
        write_documents(tmp_path / "in" / f"{name}.json", [MARY._replace(id=name)])
    jaxslu_command("convert", f"--input={tmp_path}/in", f"--output={tmp_path}/all.jsonl")
    jaxslu_command("convert", f"--input={tmp_path}/all.jsonl:test", f"--output={tmp_path}/t.jsonl")
    assert [document.id for document in read_documents(tmp_path / "t.jsonl")] == ["test_revised"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"text": None}, '"text" is None'),
        ({"text": "Mary"}, "spans 12 to 16"),
        ({"text": "x" * 1_000_001}, "over the limit of 1,000,000"),
        ({"entities": {}}, '"entities" is {}'),
        ({"entities": [{"type": "X", "mentions": []}]}, '"mentions" is'),
        ({"entities": [{"mentions": [{"start": 0, "end": 1}]}]}, '"type" is missing'),
        ({"entities": [{"type": "X", "mentions": [[0, 4]]}]}, "write each mention as"),
        ({"entities": [{"type": "X", "mentions": [{"start": 0, "end": 4, "kind": "n"}]}]}, "NAM"),
        (
            {"entities": [{"type": "X", "mentions": [{"start": 0, "end": 3, "value": "Mary"}]}]},
            "Mar'",
        ),
        ({"relations": [{"type": "X", "head": 0, "tail": 2}]}, "there are 2"),
        ({"relations": [{"type": "X", "head": -1, "tail": 0}]}, '"head" is -1'),
        ({"Text": "Mary joined Bolt"}, "mean the same"),
        ({"split": "tset"}, "write train, dev or test"),
        ({"asr": [1]}, "list of strings"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, write_rows, change, message):
    with pytest.raises(DataError, match=f"f:3: .*{message}"):
        read_documents(write_rows(tmp_path / "f", [NATIVE, NATIVE, NATIVE | change]))


def test_docred(read):
    def mention(sentence, start, end, kind):
        return {"sent_id": sentence, "pos": [start, end], "type": kind}

    row = {
        "title": "Lee",
        "sents": [["Ann", "Lee", "\xa0", "left", "."], ["Lee", "is", "in", "Paris", ",", "Texas"]],
        "vertexSet": [
            [mention(1, 0, 1, "MISC"), mention(0, 0, 2, "PER"), mention(0, 0, 2, "PER")],
            [mention(1, 3, 6, "LOC")],
            [mention(1, 5, 6, "LOC")],
        ],
        "labels": [{"h": 1, "t": 2, "r": r, "evidence": []} for r in ("P131", "P17")],
    }
    (document,) = read([row])
    assert (document.id, document.text) == ("Lee", "Ann Lee left. Lee is in Paris, Texas")
    assert values(document) == [
        ("PER", ["Ann Lee", "Lee"]),
        ("LOC", ["Paris, Texas"]),
        ("LOC", ["Texas"]),
    ]
    assert [mention.type for mention in document.entities[0].mentions] == [None, "MISC"]
    assert document.relations == (Relation("P131", 1, 2), Relation("P17", 1, 2))
    row["vertexSet"][0][1]["pos"] = [4, 6]
    with pytest.raises(DataError, match="sentence 0 has no tokens 4 to 5"):
        read([row])


def test_scierc(read):
    row = {
        "sentences": [["A", "method", "-LRB-", "HMM", "-RRB-", "."], ["It", "tags", "speech"]],
        "ner": [[[1, 1, "Generic"], [3, 3, "Method"]], [[6, 6, "Generic"], [7, 8, "Task"]]],
        "clusters": [[[1, 1], [3, 3], [6, 6], [6, 6]]],
        "relations": [[], [[6, 6, 7, 8, "USED-FOR"]]],
    }
    (document,) = read(row)
    assert document.text == "A method (HMM). It tags speech"
    assert values(document) == [("Method", ["method", "HMM", "It"]), ("Task", ["tags speech"])]
    assert [mention.kind for mention in document.entities[0].mentions] == ["NOM", "NAM", "PRO"]
    assert document.relations == (Relation("USED-FOR", 0, 1),)


def test_conll04(read):
    row = {
        "tokens": ["Ann", "'s", "150", ",", "000", "acres", "in", "Texas."],
        "entities": [
            {"type": kind, "start": start, "end": end}
            for kind, start, end in [("Peop", 0, 1), ("Other", 2, 6), ("Loc", 7, 8)]
        ],
        "relations": [{"type": "Live_In", "head": 0, "tail": 2}],
        "orig_id": 7,
    }
    (document,) = read([row])
    assert (document.id, document.text) == ("7", "Ann's 150,000 acres in Texas.")
    assert values(document) == [("Peop", ["Ann"]), ("Other", ["150,000 acres"]), ("Loc", ["Texas"])]
    with pytest.raises(DataError, match="item 1: a type is ''"):
        read([row | {"relations": [{"type": "", "head": 0, "tail": 2}]}])
    row["entities"][2]["end"] = 9
    with pytest.raises(DataError, match="item 1: a mention covers tokens 7 to 8"):
        read([row])


@pytest.mark.parametrize(
    "row",
    [
        {"text": "play jazz", "intent": "play", "slots": []},
        {"slurp_id": 1, "sentence": "stop", "tokens": [], "entities": []},
        {"text": "stop", "intent": "stop", "entities": []},
    ],
)
def test_utterances_are_not_documents(tmp_path, write_rows, row):
    assert not holds_documents(write_rows(tmp_path / "rows.jsonl", [row]))


def test_spoken_form_moves_mentions_and_keeps_marks():
    text = "In 1999, Acme ? paid $5 to Paris, Texas."
    spans = [("TIME", "1999"), ("X", "?"), ("ORG", "Acme"), ("LOC", "Paris, Texas.")]
    entities = [Entity(k, (Mention(text.index(v), text.index(v) + len(v)),)) for k, v in spans]
    relations = Relation("lost", 1, 2), Relation("paid", 2, 3)
    said = spoken(Document(text, tuple(entities), relations), Normaliser())
    assert said.text == "in nineteen ninety nine, acme? paid five dollars to paris, texas."
    assert [own for _, own in values(said)] == [
        ["nineteen ninety nine"],
        ["acme"],
        ["paris, texas"],
    ]
    assert said.relations == (Relation("paid", 1, 2),)
    assert spoken(said, Normaliser()) == said


def test_convert_joins_long_hypotheses(tmp_path, jaxslu_command):
    long = MARY._replace(text=MARY.text + " in 2020" + " and so on" * 1100, id="call")
    write_documents(tmp_path / "in.jsonl", [long])
    heard = long.text.replace("Mary", "marry")
    (tmp_path / "call.json").write_text(json.dumps({"text": heard, "segments": []}))
    flags = [f"--input={tmp_path}/in.jsonl", f"--asr={tmp_path}/call.json", "--spoken"]
    summary = jaxslu_command("convert", *flags, f"--output={tmp_path}/out.jsonl")
    assert "relation types: 1 (Employment 1)" in summary
    (document,) = read_documents(tmp_path / "out.jsonl")
    assert document.text.startswith("mary joined acme in twenty twenty and")
    assert (document.asr, document.relations) == ((heard,), MARY.relations)


def test_the_sample_has_dev_documents_of_its_own():
    train, dev = (read_documents(SAMPLE / name) for name in ("train.jsonl", "dev.jsonl"))
    assert not {d.text for d in train} & {d.text for d in dev}
    assert {r.type for d in dev for r in d.relations} == {
        r.type for d in train for r in d.relations
    }
