import csv
import io
import json
import logging
import os
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jaxslu.data import requests
from jaxslu.data.passages import stream_parts
from jaxslu.data.requests import Failure, request_batches, with_error_lines
from jaxslu.errors import DataError

TEXTS = ["play [inaudible 00:01:23] by queen", "play help [live: 1965", "[a : b], [c](d)"]
ROWS = [{"id": f"u{n}", "text": text} for n, text in enumerate(TEXTS)]
SRT = "1\n00:00:01,000 --> 00:00:02,000\nHello.\n"
either = pytest.mark.parametrize("read", [request_batches, stream_parts])


def answers(read, path):
    """Each row's text, or its error."""
    batches = ([batch] if isinstance(batch, Failure) else batch for batch in read(path))
    return [row[0] for batch in batches for row in batch]


def test_a_file_is_cut_by_rows_or_by_bytes(write, monkeypatch):
    monkeypatch.setattr(requests, "BATCH_ROWS", 3)
    monkeypatch.setattr(requests, "BLOCK", 10)
    path = write("in.txt", "a\n\nb\nc\na long line\nd")
    batches = [[row.text for row in rows] for rows in request_batches(path)]
    assert batches == [["a", "", "b"], ["c"], ["a long line"], ["d"]]


@either
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.log", "\n".join(TEXTS) + "\n"),
        ("a.jsonl", ROWS),
        ("a.json", json.dumps(ROWS, indent=2)),
        ("a.json", json.dumps(TEXTS)),
        ("a.json", json.dumps(TEXTS, indent=2)),
        ("a.csv", "ID,Text\r\n" + "".join(f'u,"{text}"\r\n' for text in TEXTS)),
    ],
)
def test_requests_come_back_as_given(write, read, name, content):
    assert answers(read, write(name, content)) == answers(read, write("unnamed", content)) == TEXTS


@either
@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(texts=st.lists(st.text() | st.text('[]{}():,"\\ a1\t\n'), min_size=1, max_size=4))
def test_any_text_comes_back_as_given(tmp_path_factory, read, texts):
    rows = [{"text": text} for text in texts]
    forms = {
        "a.jsonl": "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows),
        "a.json": json.dumps(rows, indent=1),
    }
    if all(text == text.strip() and text.replace("\n", "").isprintable() for text in texts):
        csv.writer(table := io.StringIO()).writerows([("id", "text"), *enumerate(texts)])
        forms["a.csv"] = table.getvalue()
    for name, content in forms.items():
        (path := tmp_path_factory.getbasetemp() / name).write_bytes(content.encode())
        assert answers(read, str(path)) == texts


@either
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("text", "u1 play jazz\nu2 stop\n"),
        ("a.trn", "play jazz (u1)\n"),
        ("a.txt", "u1\tplay jazz\nu2\tstop\n"),
        ("a.txt", "play jazz\ntext, audio\nstop\n"),
        ("a.txt", "<?xml version='1.0'?>\n<a>play</a>\n"),
    ],
)
def test_ids_and_columns_are_never_taken_for_speech(write, read, name, content):
    with pytest.raises(DataError, match="would be read as speech"):
        answers(read, write(name, content))


@either
@pytest.mark.parametrize(
    "content",
    [
        SRT,
        "WEBVTT\n\n00:01.000 --> 00:02.000\nHello.\n",
        ";; a comment\ncall A 0.05 0.24 hello\ncall A 1.02 0.29 there 0.9\n",
        "call 1 ann 1.06 3.47 <O> hello there\n",
        "[00:00.000 --> 00:02.000]  Hello.\n",
    ],
)
def test_times_are_never_taken_for_speech(write, read, content):
    with pytest.raises(DataError, match="unnamed: timed text"):
        answers(read, write("unnamed", content))


@either
@pytest.mark.parametrize(
    "bad", [b'{"id": 1}', b'{"text": "a",', b"[1]", b"oops", b'{"text": "\xe9"}']
)
@pytest.mark.parametrize("at", [0, 1])
def test_a_bad_row_costs_the_others_nothing(write, read, bad, at):
    lines = [b'{"text": "a"}', b'{"text": "b"}']
    lines.insert(at, bad)
    found = answers(read, write("unnamed", b"\n".join(lines)))
    assert f"unnamed:{at + 1}: " in found.pop(at)
    assert found == ["a", "b"]


@either
def test_bad_lines_and_cells_fail_alone(write, read):
    for name, content in ("a.txt", b"a\ncaf\xe9\nb\n"), ("a.csv", b"id,text\n1,a\n2,x,y\n3,b"):
        first, error, last = answers(read, write(name, content))
        assert (first, last) == ("a", "b")
        assert ("not UTF-8" if name == "a.txt" else "3 cells") in error


def test_an_endless_line_fails_alone(write):
    found = answers(request_batches, write("a.txt", "x" * 3_000_000 + "\nb"))
    assert "a.txt:1: the line is over the limit" in found[0]
    assert found[1:] == ["b"]


def test_error_lines_keep_their_place_and_end_in_an_error():
    lines = with_error_lines([b"a", Failure("f:2: no", "u2"), b"b"], lambda run: run)
    assert [next(lines) for _ in range(3)] == [b"a", b'{"id":"u2","error":"f:2: no"}\n', b"b"]
    with pytest.raises(DataError, match=r"^f:2: no .*: 1\)"):
        next(lines)


def test_a_line_in_a_pipe_waits_for_no_other(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    answered = threading.Event()

    def type_lines():
        with (tmp_path / "pipe").open("w") as pipe:
            print("one", file=pipe, flush=True)
            answered.wait(30)
            print("two", file=pipe)

    threading.Thread(target=type_lines).start()
    batches = request_batches(f"{tmp_path}/pipe")
    assert [row.text for row in next(batches)] == ["one"]
    answered.set()
    assert [row.text for rows in batches for row in rows] == ["two"]


@pytest.mark.parametrize(
    ("asr", "both"), [(False, ("said", ())), (True, ("[a : b]", ("[a : b]",)))]
)
def test_which_rows_keep_their_lists(tmp_path, write_rows, monkeypatch, caplog, asr, both):
    monkeypatch.setattr(logging.getLogger("jaxslu"), "propagate", True)
    caplog.set_level(logging.INFO, "jaxslu")
    rows = [{"NBest": ["x", "y"]}, {"asr": []}, {"text": "said"}]
    path = write_rows(tmp_path / "in.jsonl", [*rows, *[{"text": "said", "asr": ["[a : b]"]}] * 2])
    (found,) = request_batches(path, asr)
    wanted = [("x", ("x", "y")), ("", ()), ("said", ()), both, both]
    assert [(row.text, row.asr) for row in found] == wanted
    assert len({message for message in caplog.messages if "--asr" in message}) == (not asr)
