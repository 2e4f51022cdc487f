import io
import random
import subprocess
import sys

import pytest

from jaxslu.data import Example, read_examples, write_examples
from jaxslu.data.files import MAX_LINE, line_batches, parse_json, read_blocks, read_lines
from jaxslu.errors import DataError


def test_lines_lose_their_ends_and_byte_order_marks():
    stream = io.BytesIO("\ufeffa\r\n\nb\u2028c\r\ufeffd".encode())
    assert list(read_lines(stream)) == [(1, "a"), (2, ""), (3, "b\u2028c"), (4, "d")]
    assert not stream.closed


@pytest.mark.parametrize("seed", range(5))
def test_lines_do_not_depend_on_how_the_bytes_arrive(seed):
    text = "".join(random.Random(seed).choices(["a", "é", "🎵", "\n", "\r\n"], k=200)) + "z"
    lines = [line[:4] for line in text.splitlines()]
    for size in 1, 2, 7, 1000:
        batches = line_batches(read_blocks(io.BytesIO(text.encode()), size), limit=3)
        assert [(n, t[:4]) for own in batches for n, t in own] == list(enumerate(lines, 1))


def test_an_endless_line_is_refused_after_the_lines_before_it():
    stream = io.BytesIO(b"ok\n" + b"x" * (5 * MAX_LINE))
    lines = read_lines(stream)
    assert next(lines) == (1, "ok")
    with pytest.raises(DataError, match=r":2: .*1,000,000"):
        next(lines)
    assert stream.tell() < 2 * MAX_LINE


@pytest.mark.parametrize(("encoding", "line"), [("latin-1", 2), ("utf-16", 1), ("utf-16-le", 1)])
def test_other_encodings_are_named(write, encoding, line):
    with pytest.raises(DataError, match=f"a.txt:{line}: not UTF-8"):
        list(read_lines(write("a.txt", "tea\ncafé".encode(encoding))))


def test_endless_nesting_is_refused():
    with pytest.raises(DataError, match=r"a:1: .* nested too deeply"):
        parse_json("[" * 1_000_000 + "]" * 1_000_000, "a:1")


def test_broken_json_names_its_line():
    with pytest.raises(DataError, match=r"^a\.json:2: broken JSON"):
        parse_json('{\n"a": }', "a.json")
    with pytest.raises(DataError, match=r"^a\.jsonl:7: broken JSON"):
        parse_json('{"a": }', "a.jsonl:7")


def test_a_failed_write_keeps_the_old_file(write, tmp_path):
    def rows():
        yield Example("new")
        raise KeyboardInterrupt

    path = write("a.jsonl", [{"text": "old"}])
    with pytest.raises(KeyboardInterrupt):
        write_examples(path, rows())
    assert [example.text for example in read_examples(path)] == ["old"]
    assert [file.name for file in tmp_path.iterdir()] == ["a.jsonl"]


def test_a_pipe_is_read_whole_and_without_heavy_imports():
    code = (
        "import sys, jaxslu.data as d; print(len(d.read_examples('/dev/stdin')),"
        "{'jax', 'yaml', 'tensorflow_datasets'} & set(sys.modules))"
    )
    rows = '{"text": "play jazz"}\n' * 5000
    done = subprocess.run([sys.executable, "-c", code], input=rows, text=True, capture_output=True)
    assert done.stdout == "5000 set()\n"
