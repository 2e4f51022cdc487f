import json

import pytest

from jaxslu.data import read_corpus, read_examples
from jaxslu.errors import DataError


def view(examples):
    return [
        (e.text, e.intent, e.slots and [(e.text[s.start : s.end], s.type) for s in e.slots])
        for e in examples
    ]


ROWS = [("play #1 Café hits", "play-it", [("#1 Café", "list-name")]), ("no", "no", ())]
MARKED = "play [list-name : #1 Café] hits"
RECORDS = [{"text": MARKED, "intent": "play-it"}, {"text": "no", "intent": "no"}]
RASA_ENTITY = {"start": 5, "end": 12, "value": "#1 Café", "entity": "list-name"}
RASA_ROWS = [{"text": ROWS[0][0], "intent": "play-it", "entities": [RASA_ENTITY]}, RECORDS[1]]
SNIPS_CHUNKS = [
    {"text": "play "},
    {"text": "#1 Café", "slot_name": "list-name", "entity": "list"},
    {"text": " hits"},
]
SNIPS = {
    "entities": {"list": {"data": [{"value": "top", "synonyms": ["#1\u00a0cafe\u0301"]}]}},
    "intents": {
        "play-it": {"utterances": [{"data": SNIPS_CHUNKS}]},
        "no": {"utterances": [{"data": [{"text": "no"}]}]},
    },
}


def conll(*tags):
    words = zip(["play", "#1", "Café", "hits"], tags, strict=True)
    lines = "".join(f"{word} {tag}\n" for word, tag in words).replace("-x", "-list-name")
    return f"-DOCSTART- O\n\n# intent = play-it\n{lines}\n# a comment\n#intent: no\nno O\n"


SAMPLES = {
    "lines.jsonl": "\n".join(map(json.dumps, RECORDS)) + "\n",
    "list.json": json.dumps(RECORDS, indent=1),
    "snips.json": json.dumps(SNIPS, indent=1),
    "comma.csv": f"text,intent\n{MARKED},play-it\nno,no\n",
    "excel.csv": f'sep=;\nMy rows;;\n Label ;"Utterance";\nplay-it; "{MARKED}";\n;;\nno;no;\n',
    "tab.tsv": f"intent\ttext\nplay-it\t{MARKED}\nintent\ttext\nno\tno\n",
    "tags.csv": "text,tags,label\nplay #1 Café hits,O B-list-name I-list-name O,play-it\nno,O,no\n",
    "bio.conll": conll("O", "B-x", "I-x", "O"),
    "iob1.conll": conll("O", "I-x", "I-x", "O"),
    "bioes.conll": conll("O", "B-x", "E-x", "O"),
    "xsid.conll": "# text = play #1 Café hits\n# intent = play-it\n# slots: 5:12:list-name\n"
    "1\tplay\tp\tO\n2\t#\tp\tB-list-name\n3\t1\tp\tI-list-name\n4\tCafé\tp\tI-list-name\n"
    "5\thits\tp\tO\n\n# intent = no\n1\tno\tno\tO\n",
    "nlu.md": "<!-- a\ncomment -->\n## intent:play-it\n- play [#1 Café](list-name) hits\n\n"
    "## lookup:a\nlist.txt\n## intent: no\n* no <!-- why -->\n",
    "rasa.json": json.dumps({"rasa_nlu_data": {"common_examples": RASA_ROWS}}, indent=1),
    "offsets.json": json.dumps({"rasa_nlu_data": {"common_examples": RASA_ROWS}})
    .replace(": 5,", ': "5",')
    .replace(": 12,", ": 12.0,"),
    "rasa.yml": "nlu:\n- intent: play-it\n  examples: |\n    - play [#1 Café](list-name) hits\n"
    "- intent: no\n  examples:\n  - text: no\n",
}
ALIASES = "nlu:\n- &a\n  intent: a\n  examples: [" + "b, " * 99 + "b]\n" + "- *a\n" * 100
SAVED = {
    "clean": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "padded": lambda text: "\n" + text.replace("\n", " \n") + "\n \n",
    "unended": str.rstrip,
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", SAMPLES)
def test_every_format_gives_the_same_rows(write, name, saved):
    content = SAVED[saved](SAMPLES[name])
    assert view(read_examples(write(name.upper(), content))) == ROWS
    assert view(read_examples(write("unnamed.txt", content))) == ROWS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", "\n", ": found no rows"),
        ("a.jsonl", '{"text": "a"}\n{"text": "b"\n', ":2: broken JSON"),
        ("a.jsonl", '{"text": "a",\n{"text": "b"}\n', ":[12]: broken JSON"),
        ("a.jsonl", '{"annot_utt": "a"}', ":1: not a MASSIVE row: the key 'id'"),
        ("a.json", '{"intents": {"a": {"utterances": [1]}}}', ".*:a utterance 1: not a Snips"),
        ("a.json", '{"text": "a", "segments": []}', ".* recogniser output"),
        ("a.csv", "play jazz,play\n", ":1: found no header"),
        ("a.csv", "what time is it,query\nhello,text\n", ":1: found no header"),
        ("a.csv", "intent,asr\nplay,lay\n", ": the `text` column is missing"),
        ("a.csv", "text,intent\n", ": found no rows"),
        ("a.csv", "text,intent\nyes, please,yes\n", ":2: 3 cells"),
        ("a.csv", "text,intent\nyes\n", ":2: 1 cells"),
        ("a.csv", 'text,intent\na,b\n"yes,yes\nno,no\n', ":3: a quoted cell is broken"),
        ("a.csv", "text,intent,Intent\na,b,c\n", ":1: two columns"),
        ("a.conll", "play O\njazz\n", ":2: 'jazz' does not end in a tag"),
        ("a.conll", "play O\nnew york B-city\n", ":2: 3 columns"),
        ("a.yml", "nlu:\n- intent: a\n  examples: |\n    - b\n    c\n", ":5: an example must"),
        ("a.yml", "nlu:\n- intent: a\n  examples: >\n    - b\n    - c\n", ":3: write `examples"),
        ("a.yml", "nlu:\n- intent: a\n  examples:\n  - the #1 hit\n", ":4: YAML would drop"),
        ("a.yml", "nlu:\n- intent: a\n  intent: b\n", ":3: `intent` comes twice"),
        ("a.yml", ALIASES, ":\\d+: aliases repeat"),
        ("a.yml", "nlu:\n- intent: a\n  examples: |\n    - [b](c\n", ":4: .*broken entity"),
        ("a.md", "## intent:a\n- b\n## intnet:c\n- d\n", ":3: .*starts no section"),
        ("a.md", "## intent:a\n<!-- b\n- c\n", ":2: the comment never ends"),
        ("a.md", "# Notes\nplay jazz\n", ": not a known format"),
        ("a.xml", "<rows>\n<row>play jazz</row>\n</rows>", ": its markup"),
        ("a.txt", "__label__play play jazz\n__label__stop stop\n", ": its markup"),
        ("a.csv", "text,asr\na,\"[('b', 0.3)]\"\n", ":2: .* not of strings"),
        ("a.jsonl", '{"text": "a", "id": 1.10}', ':1: "id" is 1.1; write a string'),
        ("a.txt", "play jazz\tplay\nstop\n", ":1: columns, but no header"),
        ("a.txt", "1 play jazz\n2 stop\n", ": '1' .* may be ids or words"),
        ("a.txt", "1\n00:00:01,000 --> 00:00:02,000\nHello.\n", ": timed text"),
        (
            "a.json",
            '{"intents": {"a": {"utterances": []}, "a": {}}}',
            ":1: the key 'a' comes twice",
        ),
        ("a.jsonl", '{"text": "a", "text" : "\\u003a"}', ":1: the key 'text' comes twice"),
        ("a.jsonl", '{"text": "\\ud83d"}', ":1: broken JSON"),
        ("a.csv", "text,asr\na,\"['b', 'c\"\n", ":2: .* is a broken list"),
        ("a.csv", "text,intent\na,\"['b', 'c']\"\n", ":2: the intent is a list"),
        ("a.conll", "# intent = a\n\n# intent = b\nno O\n", ":3: a second intent"),
        ("a.yml", "nlu:\n\t- intent: a\n", ":2: broken YAML"),
        ("a.yml", "nlu: " + "[" * 500, ":1: nested more than"),
        ("a.xlsx", "PK\3\4\x14\0", ":1: a workbook"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_is_named(write, name, content, message):
    with pytest.raises(DataError, match=name + message):
        read_examples(write(name, content))


def test_yaml_values_stay_as_typed_and_tags_run_nothing(write):
    items = "  - no\n  - off\n  - 007\n  - !!python/name:os.getcwd null\n"
    rows = read_examples(write("a.yml", "nlu:\n- intent: no\n  examples:\n" + items))
    assert view(rows) == [(text, "no", ()) for text in ("no", "off", "007", "null")]


def test_rasa_roles_and_synonyms_across_files(write, tmp_path):
    write(
        "nlu.yml",
        "nlu:\n- intent: fly\n  examples: |\n"
        '    - [NYC]{"entity": "city", "role": "from"} to [LA](city:los angeles)\n',
    )
    write("stories.yml", "stories: []\n")
    write("words.yml", "nlu:\n- synonym: new york\n  examples: |\n    - nyc\n")
    corpus = read_corpus(tmp_path)
    (example,) = corpus.examples
    assert example.slots == ((0, 3, "city.from", "new york"), (7, 9, "city", "los angeles"))
    assert list(corpus.notes) == ["a YAML file without `nlu:`"]


def test_snips_synonyms_belong_to_the_slot_name(write):
    corpus = read_corpus(write("a.json", SAMPLES["snips.json"]))
    assert corpus.synonyms == {"list-name": {"top": "top", "#1\u00a0cafe\u0301": "top"}}
    assert corpus.examples[0].slots[0].resolved == "top"


def test_table_quotes_and_n_best_columns(write):
    path = write("a.tsv", 'text\tasr2\tasr1\n"help" me\tb\ta\n12" single\t\t\n')
    assert [(e.text, e.asr, e.slots) for e in read_examples(path)] == [
        ('"help" me', ("a", "b"), None),
        ('12" single', (), None),
    ]


def test_slurp_spans_point_into_the_sentence(root):
    rows = read_examples(root / "slurp/test.jsonl")
    assert view(rows) == [("what's on ann's list", "lists_query", [("ann", "person")])]


def test_parallel_files(write, tmp_path):
    write("seq.in", "play  cool\u00a0jazz \n\nstop\n")
    write("label", "play\n\nstop\n\n")
    assert [e.slots for e in read_examples(tmp_path)] == [None, None]
    tags = write("seq.out", "O B-a I-a \n\nO")
    expected = [("play  cool\u00a0jazz", "play", [("cool\u00a0jazz", "a")]), ("stop", "stop", ())]
    for path in tmp_path, tags, tmp_path / "*":
        assert view(read_examples(path)) == expected
    for content, message in [
        ("O O\n\nO", "1: 3 words but 2 tags"),
        ("O O genre\n\nO", "1: 'genre' is not a tag"),
        ("O O O\n", "2: the file ends after 1 lines"),
    ]:
        with pytest.raises(DataError, match=f"seq.out:{message}"):
            read_examples(write("seq.out", content))


def test_a_folder_reads_its_data_files_and_names_the_rest(write, tmp_path):
    write("b/more.csv", "text\nb\n")
    write("a.jsonl", [{"text": "a", "intnet": "x"}])
    write(".hidden/a.jsonl", [{"text": "hidden"}])
    write("README.txt", "About")
    corpus = read_corpus(tmp_path)
    assert [example.text for example in corpus.examples] == ["a", "b"]
    assert list(corpus.notes) == ["a file of no known format", "the key 'intnet'"]
    with pytest.raises(DataError, match="no such file"):
        read_examples(tmp_path / "*.yml")


def test_rasa_has_only_its_own_markup(write):
    texts = ["see [note: this]", "[inaudible 00:01:23]", "play [genre : jazz]", "[a] (b)"]
    examples = "".join(f"    - {text}\n" for text in texts)
    corpus = read_corpus(write("a.yml", "nlu:\n- intent: a\n  examples: |\n" + examples))
    assert view(corpus.examples) == [(text, "a", ()) for text in texts]
    assert [source[-1] for source in next(iter(corpus.notes.values()))] == ["6", "7"]


def test_a_whole_rasa_project(write, tmp_path):
    write("domain.yml", "intents: [greet]\nresponses:\n  a: &a [{text: hi}]\n  b: *a\n")
    write("requirements.txt", "rasa\n")
    write("results/intent_errors.json", json.dumps([{"text": "hey", "intent": "greet"}]))
    write("tests/test_stories.yml", "stories: []\n")
    write("data/stories.yml", "stories:\n- story: a\n  steps:\n  - intent: greet #todo\n")
    write("data/stories.md", "## happy path\n* greet\n  - utter_greet\n")
    write("data/lookups/cities.txt", "rome\noslo\n")
    write(
        "data/nlu.yml",
        "nlu:\n- intent: greet #todo\n  metadata: &m {a: b}\n  examples: |\n    - hi\n"
        "- intent: later\n  metadata: *m\n- intent: empty\n  examples:\n"
        "responses:\n  a: &a [{text: hi}]\n  b: *a\n",
    )
    for path in tmp_path, tmp_path / "data":
        corpus = read_corpus(path)
        assert view(corpus.examples) == [("hi", "greet", ())]
        assert {"the key 'metadata'", "the intent 'later', which has no examples"} <= {
            *corpus.notes
        }


def test_lists_of_labels_are_no_utterances(write, tmp_path):
    for name, line in {"seq.in": "to rome", "seq.out": "O B-city", "label": "fly"}.items():
        write(f"train/{name}", line)
    write("intent_label.txt", "UNK\nfly\n")
    write("slot_label.txt", "PAD\nUNK\nO\nB-city\n")
    write("categories.json", '[\n "fly"\n]')
    corpus = read_corpus(tmp_path)
    assert view(corpus.examples) == [("to rome", "fly", [("rome", "city")])]
    assert len(corpus.notes["a file of plain lines beside annotated data"]) == 3


@pytest.mark.parametrize(
    ("cell", "asr"),
    [
        ("['play jas', \"it's\"]", ("play jas", "it's")),
        ("['play jas' 'lay\\xa0jazz'\n 'c']", ("play jas", "lay\xa0jazz", "c")),
        ("('play jas',)", ("play jas",)),
        ('["\\ud83c\\udfb5 a\\/b", ""]', ("🎵 a/b", "")),
        ("[]", ()),
        ("[Music] play", ("[Music] play",)),
    ],
)
def test_lists_in_cells(write, cell, asr):
    quoted = cell.replace('"', '""')
    (row,) = read_examples(write("a.csv", f",text,tags,asr\n0,a b,\"['O', 'B-x']\",\"{quoted}\"\n"))
    assert (row.asr, row.slots) == (asr, ((2, 3, "x", None),))


def test_rows_neither_merge_nor_vanish(write):
    path = write("a.tsv", 'text\tintent\n"help me\ta\nplease"\tb\n')
    assert [row.text for row in read_examples(path)] == ['"help me', 'please"']
    assert [row.text for row in read_examples(write("a.csv", "text\ncall\ntext\n"))] == [
        "call",
        "text",
    ]
    lines = ["send an e-mail", "read my e-mail", "buy an e-book"]
    assert [row.text for row in read_examples(write("a.txt", "\n".join(lines)))] == lines


def test_a_synonym_of_two_values_resolves_to_neither(write):
    blocks = {"new york": "NY", "new year": "ny", "F natural": "F"}
    text = (
        "nlu:\n- intent: a\n  examples: |\n    - [NY](x) [F#](x) [f](x) [LA](x:one) [LA](x:two)\n"
    )
    text += "".join(f"- synonym: {c}\n  examples: |\n    - {s}\n" for c, s in blocks.items())
    corpus = read_corpus(write("a.yml", text))
    assert [s.resolved for s in corpus.examples[0].slots] == [None, None, "F natural", "one", "two"]
    assert corpus.learn_synonyms(corpus.examples) == {"x": {"F": "F natural", "f": "F natural"}}
    assert list(corpus.notes) == [
        "the synonym 'NY', which stands for 'new york' and 'new year'",
        "the synonym 'LA', which stands for 'one' and 'two'",
    ]


def test_no_key_is_passed_over_without_a_word(write):
    slot = {"start": 0, "end": 1, "type": "x", "role": "to"}
    corpus = read_corpus(write("a.jsonl", [{"text": "a", "slots": [slot], "file": "a.wav"}]))
    assert set(corpus.notes) == {"the key 'file'", "a slot's key 'role'"}
    assert list(read_corpus(write("a.conll", "# lang = en\na O\n")).notes) == ["the comment 'lang'"]
