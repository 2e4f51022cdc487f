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
    "rasa.yml": "nlu:\n- intent: play-it\n  examples: |\n    - play [#1 Café](list-name) hits\n"
    "- intent: no\n  examples:\n  - text: no\n",
}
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
        ("a.yml", "a: &x [1]\nb: [*x, *x]\n", ":2: YAML aliases"),
        ("a.yml", "nlu:\n\t- intent: a\n", ":2: broken YAML"),
        ("a.yml", "nlu: " + "[" * 500, ":1: nested more than"),
        ("a.xlsx", "PK", ": a workbook"),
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
    assert list(corpus.notes) == ["the section 'stories'"]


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
