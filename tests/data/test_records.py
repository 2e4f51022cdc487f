import contextlib
import logging

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jaxslu.data import Example, Slot, read_examples
from jaxslu.data.records import from_record, to_record
from jaxslu.errors import DataError

quick = settings(max_examples=100, derandomize=True, deadline=None, database=None)


def slot(start, end, kind="genre", **more):
    return {"start": start, "end": end, "type": kind, **more}


@pytest.mark.parametrize(
    "record",
    [
        {"text": "🎵 play jazz", "slots": [slot(7, 11)]},
        {"text": "🎵 play jazz", "slots": [slot(6, 11)]},
        {"text": "🎵 play jazz", "slots": [slot(7.0, "11")]},
        {"text": "🎵 play [genre : jazz]"},
        {"text": "🎵 play [ genre:jazz ]"},
        {"Utterance": "🎵 play jazz", "SLOTS": [{"Start": 7, "End": 11, "Type": "genre"}]},
        {
            "text": "🎵 play jazz",
            "intent": None,
            "confidence": 0.5,
            "slots": [slot(7, 11, value="jazz")],
        },
    ],
)
def test_ways_to_write_one_row(record):
    assert from_record(record, "") == Example("🎵 play jazz", slots=(Slot(7, 11, "genre"),))


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"text": "🎵 play jazz", "slots": [slot(8, 12)]}, "8 to 12, .* a text of 11"),
        ({"text": "🎵 play jazz!", "slots": [slot(8, 12, value="jazz")]}, "value is 'jazz'"),
        ({"text": "play jazz", "slots": [slot(0, 9), slot(5, 9, "b")]}, "'b' overlaps"),
        ({"text": "play jazz", "slots": [slot(4, 5)]}, "holds no words"),
        ({"text": "play jazz", "slots": [slot(True, 4)]}, "write each as"),
        ({"text": "play [genre : jazz"}, "unclosed"),
        ({"text": "play [a : cool [b : jazz]]"}, "nested"),
        ({"text": "play [jazz](genre)"}, "another format's"),
        ({"text": "[Speaker 1: hello]"}, "write a slot as"),
        ({"text": "play ［genre：jazz］"}, "full-width"),
        ({"text": "play [genre : ]"}, "holds no words"),
        ({"intent": "stop"}, '"text" is missing'),
        ({"text": "a", "intent": ["x"]}, '"intent" is'),
        ({"text": "a", "asr": [None]}, "list of strings"),
        ({"text": "a " * 5001}, "limit of 10,000"),
        ("play", "expected an object"),
    ],
)
def test_a_bad_row_is_named(write, record, message):
    with pytest.raises(DataError, match=f"a.jsonl:2: .*{message}"):
        read_examples(write("a.jsonl", [{"text": ""}, record]))


def test_only_inline_brackets_make_other_rows_slotless(write):
    plain = {"text": "stop [noise] [10:30] [10 : 30] [inaudible 00:01:23] [http://a.b]"}
    offsets = read_examples(write("a.jsonl", [plain, {"text": "jazz", "slots": [slot(0, 4)]}]))
    inline = read_examples(write("b.jsonl", [plain, {"text": "[genre : jazz]"}]))
    assert (offsets[0].slots, inline[0].slots, inline[0].text) == (None, (), plain["text"])


@pytest.mark.parametrize(
    ("typed", "read"),
    [("flight#fare", "fare#flight"), ("fare # flight", "fare#flight"), (3, "3"), ("", None)]
    + [(name, name) for name in ("c#", "#help", "c#_help", "Play-Music")],
)
def test_intent_names(typed, read):
    assert from_record({"text": "", "intent": typed}, "").intent == read


@quick
@given(st.text("ab []:(){}é"), st.sampled_from([None, ()]), st.lists(st.text(), max_size=2))
def test_any_text_survives_writing(text, slots, asr):
    example = Example(text, "a", slots, tuple(asr), "u1", "g", "music", True)
    assert from_record(to_record(example), "") == example
    marked = example._replace(text="x" + text, slots=(Slot(0, 1, "t", "ex"),))
    assert from_record(to_record(marked), "") == marked


_KEYS = st.sampled_from(["text", "slots", "intent", "asr", "id", "start", "end", "type", "value"])
_LEAVES = st.none() | st.booleans() | st.integers(-1, 5) | st.text('a []:(){}"', max_size=12)
_VALUES = st.recursive(_LEAVES, lambda v: st.lists(v, max_size=2) | st.dictionaries(_KEYS, v))


@quick
@given(st.dictionaries(_KEYS, _VALUES))
def test_any_json_is_a_sound_row_or_a_message(record):
    with contextlib.suppress(DataError):
        example = from_record({"text": "play jazz"} | record, "")
        assert all(example.text[s.start : s.end].strip() for s in example.slots or ())


@pytest.mark.parametrize("value", ["Hello (Live)", "F#", "(555) 010-4477", "Hi [Live]", "10:30"])
@pytest.mark.parametrize("kind", ["to", "2nd city"])
def test_a_slot_is_exactly_what_was_marked(value, kind):
    example = from_record({"text": f"ب[{kind} : {value}]s"}, "")
    assert (example.text, example.slots) == (f"ب{value}s", (Slot(1, 1 + len(value), kind),))


def test_labels_spelled_almost_alike_are_named(write, monkeypatch, caplog):
    monkeypatch.setattr(logging.getLogger("jaxslu"), "propagate", True)
    rows = read_examples(write("a.csv", "text,intent\n[to : a],Play\n[ｔｏ : b],play.\nc,stop\n"))
    assert [row.intent for row in rows] == ["Play", "play.", "stop"]
    assert "'Play' and 'play.' are" in caplog.text
    assert "'to' and 'ｔｏ' are" in caplog.text
