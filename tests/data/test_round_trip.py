"""Rows that are written in any format are read back the same, or refused."""

import csv
import io
import json
import random

import pytest
import yaml

from jaxslu.data import Example, Slot, read_examples
from jaxslu.data.documents import (
    Document,
    Entity,
    Mention,
    Relation,
    read_documents,
    write_documents,
)
from jaxslu.data.recognisers import read_recordings, recording_key
from jaxslu.data.records import to_record
from jaxslu.errors import DataError

WORDS = [
    *(
        "play",
        "jazz",
        "no",
        "007",
        "text",
        "intent",
        "O",
        "B-x",
        "e-mail",
        "null",
        "القاهرة",
        "東京",
    ),
    *("F#", "#1", "#", "(live)", "(555)", "[noise]", "10:30", "a,b", "a;b", "a|b", "it's", "🎵"),
    *('"', '"hi"', '12"', "\\", "-", "*", "{", "}", "[", "]", ":", "é", "e\u0301", "<b>", ";;"),
]


def random_row(rng, spaced):
    """Its chunks, each a text and a slot type or None. Unless `spaced`, slots may split words."""
    chunks = []
    for _ in range(rng.randint(1, 4)):
        words = " ".join(rng.choices(WORDS, k=rng.randint(1, 2)))
        chunks += [(" " if spaced or rng.random() < 0.7 else "", None)] * bool(chunks)
        chunks.append((words, rng.choice([None, None, "song", "to.city"])))
    text, slots = "", []
    for words, kind in chunks:
        slots += [Slot(len(text), len(text) + len(words), kind)] if kind else []
        text += words
    return Example(text, rng.choice(["no", "007", "play/it"]), tuple(slots))


def marked(row, form):
    text = row.text
    for start, end, kind, _ in reversed(row.slots):
        text = text[:start] + form(kind, text[start:end]) + text[end:]
    return text


def inline(row):
    return marked(row, "[{} : {}]".format)


def rasa(row):
    return marked(row, "[{1}]({0})".format)


def tags(row):
    found, at = [], 0
    for word in row.text.split(" "):
        own = [s for s in row.slots if s.start <= at < s.end]
        found.append(f"{'B' if own[0].start == at else 'I'}-{own[0].type}" if own else "O")
        at += len(word) + 1
    return found


def table(rows, **dialect):
    csv.writer(stream := io.StringIO(), **dialect).writerows(rows)
    return stream.getvalue()


def lines(rows):
    return "".join(f"{json.dumps(row)}\n" for row in rows)


def snips(row):
    edges = [0, *(edge for slot in row.slots for edge in slot[:2]), len(row.text)]
    kinds = [kind for slot in row.slots for kind in (None, slot.type)] + [None]
    spans = zip(edges, edges[1:], kinds, strict=False)
    return {"data": [{"text": row.text[a:b], "slot_name": kind} for a, b, kind in spans]}


def conll(row):
    pairs = zip(row.text.split(" "), tags(row), strict=True)
    return f"# intent = {row.intent}\n" + "".join(f"{w}\t{tag}\n" for w, tag in pairs) + "\n"


def slurp(row):
    starts = [at for at in range(len(row.text)) if f" {row.text}"[at] == " "]
    spans = [[n for n, at in enumerate(starts) if s.start <= at < s.end] for s in row.slots]
    return {
        "slurp_id": 1,
        "sentence": row.text,
        "scenario": "a",
        "action": row.intent,
        "tokens": [{"surface": word} for word in row.text.split(" ")],
        "entities": [{"span": p, "type": s.type} for p, s in zip(spans, row.slots, strict=True)],
    }


def rasa_json(row):
    entities = [{"start": s.start, "end": s.end, "entity": s.type} for s in row.slots]
    return {"text": row.text, "intent": row.intent, "entities": entities}


HEADER = [("text", "intent")]
BY_CHARACTER = {
    "offsets.jsonl": lambda rows: lines(map(to_record, rows)),
    "list.json": lambda rows: json.dumps(list(map(to_record, rows)), indent=1),
    "inline.jsonl": lambda rows: lines({"text": inline(r), "intent": r.intent} for r in rows),
    "massive.jsonl": lambda rows: lines(
        {"id": 1, "annot_utt": inline(row), "intent": row.intent} for row in rows
    ),
    "comma.csv": lambda rows: table(HEADER + [(inline(r), r.intent) for r in rows]),
    "excel.tsv": lambda rows: table(HEADER + [(inline(r), r.intent) for r in rows], delimiter="\t"),
    "rasa.yml": lambda rows: yaml.safe_dump(
        {"nlu": [{"intent": row.intent, "examples": [{"text": rasa(row)}]} for row in rows]}
    ),
    "block.yml": lambda rows: (
        "nlu:\n"
        + "".join(f"- intent: {row.intent}\n  examples: |\n    - {rasa(row)}\n" for row in rows)
    ),
    "rasa.md": lambda rows: "".join(f"## intent:{row.intent}\n- {rasa(row)}\n" for row in rows),
    "rasa.json": lambda rows: json.dumps(
        {"rasa_nlu_data": {"common_examples": list(map(rasa_json, rows))}}
    ),
    "snips.json": lambda rows: json.dumps(
        {
            "intents": {
                intent: {"utterances": [snips(row) for row in rows if row.intent == intent]}
                for intent in dict.fromkeys(row.intent for row in rows)
            }
        }
    ),
}
BY_WORD = {
    "tags.csv": lambda rows: table(
        [("text", "intent", "tags")] + [(row.text, row.intent, tags(row)) for row in rows]
    ),
    "words.conll": lambda rows: "".join(map(conll, rows)),
    "slurp.jsonl": lambda rows: lines(map(slurp, rows)),
    "seq.in": lambda rows: "".join(f"{row.text}\n" for row in rows),
}
# Here brackets in a text can be broken markup. Every other format holds any row.
MAY_REFUSE = ("inline", "massive", "comma", "excel", "rasa.yml", "block", "rasa.md")


@pytest.mark.parametrize("name", BY_CHARACTER | BY_WORD)
def test_annotated_rows(write, name):
    rng, refused = random.Random(name), 0
    for _ in range(80):
        rows = [random_row(rng, name in BY_WORD) for _ in range(rng.randint(1, 3))]
        rows.sort(key=lambda row: row.intent)
        if name.startswith(MAY_REFUSE) and any(map(spells_markup, rows)):
            continue
        if name == "seq.in":
            write("seq.out", "".join(f"{' '.join(tags(row))}\n" for row in rows))
            write("label", "".join(f"{row.intent}\n" for row in rows))
        try:
            found = read_examples(write(name, (BY_CHARACTER | BY_WORD)[name](rows)))
        except DataError:
            assert name.startswith(MAY_REFUSE)
            assert any(set("[]") & set(row.text) for row in rows)
            refused += 1
        else:
            assert [(e.text, e.intent.removeprefix("a_"), e.slots or ()) for e in found] == [
                row[:3] for row in rows
            ]
    assert refused < 20


def spells_markup(row):
    """Inline markup has no escapes, so a slot with half a bracket is another row's spelling."""
    values = [row.text[slot.start : slot.end].replace("[noise]", "") for slot in row.slots]
    return any(set("[]") & set(value) for value in values)


@pytest.mark.parametrize(
    ("name", "form"), [("a.txt", "{1}\n"), ("text", "u{} {}\n"), ("a.trn", "{1} (u{0})\n")]
)
def test_transcripts(write, name, form):
    rng, refused = random.Random(name), 0
    for _ in range(80):
        texts = [random_row(rng, True).text for _ in range(rng.randint(1, 4))]
        if name == "a.trn" and any(text.startswith(";;") for text in texts):  # SCTK's comments.
            continue
        try:
            found = read_examples(write(name, "".join(map(form.format, range(9), texts))))
        except DataError:
            refused += 1
        else:
            assert [row.text for row in found] == texts
    assert refused < 20


def each(suffix, form):
    return lambda heard: {key + suffix: form(text) for key, text in heard.items()}


RECOGNISERS = {
    "kaldi": lambda heard: {"text": "".join(f"{k} {t}\n" for k, t in heard.items())},
    "csv": lambda heard: {"a.csv": table([("id", "asr"), *((k, [t]) for k, t in heard.items())])},
    "nemo": lambda heard: {
        "a.json": lines({"audio_filepath": k, "text": "x", "pred_text": heard[k]} for k in heard)
    },
    "whisper": each(".json", lambda text: json.dumps({"text": f" {text}", "segments": []})),
    "whisper.txt": each(".txt", lambda text: f"{text}\n"),
    "whisper.cpp": each(".wav.json", lambda text: json.dumps({"transcription": [{"text": text}]})),
    "whisper.csv": each(".csv", lambda text: table([("start", "end", "text"), (0, 9, text)])),
    "amazon": each(
        ".json", lambda t: json.dumps({"results": {"transcripts": [{"transcript": t}]}})
    ),
}


@pytest.mark.parametrize("name", RECOGNISERS)
def test_hypotheses(write, tmp_path, name):
    rng, refused = random.Random(name), 0
    for _ in range(40):
        heard = {f"u{n}": random_row(rng, True).text for n in range(3)}
        for file, content in RECOGNISERS[name](heard).items():
            write(file, content)
        try:
            found = read_recordings(str(tmp_path), heard)
        except DataError:
            refused += 1
        else:
            assert {recording_key(own.id): own.asr[0] for own in found} == heard
    assert refused < 4


def test_documents(tmp_path):
    rng = random.Random(0)
    for _ in range(80):
        row = random_row(rng, False)
        entities = tuple(Entity(s.type, (Mention(s.start, s.end),)) for s in row.slots)
        relations = tuple(Relation("near", n - 1, n) for n in range(1, len(entities)))
        document = Document(row.text, entities, relations, (row.text[::-1],), "007")
        write_documents(tmp_path / "a.jsonl", [document])
        assert [own._replace(source="") for own in read_documents(tmp_path)] == [document]
