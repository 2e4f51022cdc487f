import logging
import os
import threading

import pytest

from jaxslu.data import requests
from jaxslu.data.requests import request_batches
from jaxslu.errors import DataError


def test_a_file_is_cut_by_rows_or_by_characters(tmp_path, monkeypatch):
    monkeypatch.setattr(requests, "BATCH_ROWS", 3)
    monkeypatch.setattr(requests, "BATCH_CHARACTERS", 10)
    lines = ["a", "", "b", "c", "a long line", "d"]
    (tmp_path / "in.txt").write_text("\n".join(lines))
    batches = [[row.text for row in rows] for rows in request_batches(f"{tmp_path}/in.txt")]
    assert batches == [lines[:3], lines[3:5], lines[5:]]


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


def test_rows_before_a_broken_one_come_first(tmp_path):
    (tmp_path / "in.jsonl").write_text('{"text": "a"}\n{"id": 1}\n{"text": "b"}\n')
    batches = request_batches(f"{tmp_path}/in.jsonl")
    assert [row.text for row in next(batches)] == ["a"]
    with pytest.raises(DataError, match=r'in\.jsonl:2: "text" is missing'):
        next(batches)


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
