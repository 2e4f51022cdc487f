import pytest

from jaxslu.data.passages import Part, holds_punctuation, read_passages, stream_parts
from jaxslu.data.requests import with_error_lines
from jaxslu.errors import DataError
from jaxslu.text import Normaliser, keep, read_marked

IWSLT = "it\tO\n's\tO\ndr.\tO\nno\tCOMMA\nâ™?â™?we\tO\n"
IWSLT += "do\tO\nn't\tO\n--\tPERIOD\netc\tPERIOD\nso\tO\n\tQUESTION\n"
NLP = """token|speaker|ts|endTs|punctuation|case|tags
Mr.|0||||UC|[]
Li|0|||,|UC|[]
50|0|||%.|LC|[]
<inaudible>|0|||…|LC|[]
Inc|0|||.|LC|[]
okay|0|||?|LC|[]
"""
TALK = """
Translator: Ann Other

Reviewer: Some One
It&#39;s &amp;quot;big&amp;quot; -- in
Hollywood: yes! (Laughter)
(Video) Chris Lee: Is it (really) so? CL: ♫ La la; ♫
[Title
card] done...
"""
READINGS = {
    "test2011": (IWSLT, "it s dr no, we don t. etc. so?"),
    "call.nlp": (NLP, "mister li, fifty percent. <unk>. inc. okay?"),
    "talk.md": (TALK, "it s big, in hollywood, yes. is it really so? la la. done."),
    "rows.jsonl": ('{"id": 7, "Text": "Hi [a : b], you."}\n', "hi a, b, you."),
}
SAVED_AS = {
    "plain": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "blank lines": lambda text: "\n\n" + text.replace("\n", "\n\n"),
    "no last newline": str.rstrip,
}


def reading(text):
    marked = read_marked(text, Normaliser())
    return " ".join(
        f + keep(m, "restored") for f, m in zip(marked.forms, marked.marks, strict=True)
    )


@pytest.mark.parametrize("saved", SAVED_AS)
@pytest.mark.parametrize("name", READINGS)
def test_each_form_however_it_was_saved(tmp_path, name, saved):
    content, expected = READINGS[name]
    (tmp_path / name).write_bytes(SAVED_AS[saved](content).encode())
    (passage,) = read_passages(str(tmp_path))
    assert reading(passage.text) == expected
    if name != "talk.md":  # Prediction leaves prose as it is.
        parts = [part for batch in stream_parts(str(tmp_path / name)) for part in batch]
        assert parts == [Part(passage.text, id=passage.id)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (IWSLT + "so\tCOLON\n", ":12: expected a token"),
        ("so,O\nwe,COMMA\ngo,PERIOD\n", ":1: expected a token"),
        ("O\tso\nCOMMA\twe\n", ":1: expected a token"),
        ("so\tO\tx\nwe\tCOMMA\tx\n", ":1: expected a token"),
        (NLP + "so|0\n", ":8: 2 fields"),
        ("token|speaker\nso|0\n", ":1: the header has no field"),
        ('{"text": "a"}\n{"text": 5}\n', ":2: .*expected a string"),
        ('{"text": "a"}\n{"text": \n', ":2: broken JSON"),
        ("fine\ncaf\udce9\n", ":2: not UTF-8"),
        ("fine\nc\0a\0\n", ":2: not UTF-8"),
    ],
)
@pytest.mark.parametrize("read", [read_passages, stream_parts])
def test_a_fault_is_named_with_its_line(tmp_path, read, content, message):
    (tmp_path / "bad").write_bytes(content.encode(errors="surrogateescape"))
    with pytest.raises(DataError, match=f"bad{message}"):
        list(with_error_lines(read(str(tmp_path / "bad")), lambda run: ()))


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a", IWSLT, True),
        ("a.nlp", NLP, True),
        ("a.txt", "Well, here we are.", True),
        ("a.jsonl", '{"text": "hi", "punctuated": "hi."}', True),
        ("a.jsonl", '{"text": "Well, play some jazz.", "intent": "play"}', False),
        ("a.txt", "play\tO\nsome\tO\njazz\tB-genre\n", False),
        ("a.txt", "Well, play some [genre : jazz]", False),
    ],
)
def test_whose_files_these_are(tmp_path, name, content, expected):
    (tmp_path / name).write_text(content, encoding="utf-8")
    assert holds_punctuation(str(tmp_path / name)) == expected


def test_subtitles_are_not_taken_for_prose(tmp_path):
    (tmp_path / "a.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nHello.\n")
    with pytest.raises(DataError, match="times and columns"):
        read_passages(str(tmp_path / "a.srt"))


def test_a_table_of_segments_is_one_text(tmp_path):
    (tmp_path / "a.tsv").write_text("start\tend\ttext\n0\t9\twe like\n9\t19\ttea\n")
    (tmp_path / "b.wav.csv").write_text('start,end,text\n0,9," do"\n9,19," you"\n')
    assert list(stream_parts(str(tmp_path))) == [
        [Part("we like tea", id="a")],
        [Part("do you", id="b")],
    ]


@pytest.mark.parametrize(
    ("folders", "ids"), [(["anna", "bob"], ["anna/1", "bob/1"]), (["test", "train"], ["1", "1"])]
)
def test_folders_tell_texts_of_one_name_apart(tmp_path, folders, ids):
    for folder in folders:
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "1.txt").write_text("Hello.")
    assert [row.id for row in read_passages(str(tmp_path))] == ids
    assert [part.id for (part,) in stream_parts(str(tmp_path)) if part.is_end] == ids
