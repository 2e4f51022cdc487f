"""A command's exit status is its own, wherever its output goes."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

REPORT = "print('row\\n' * {rows}); print('worse', file=sys.stderr); sys.exit(3)"
FILTER = "while True: sys.stdout.buffer.write(b'row\\n'); sys.stdout.flush()"


def run(body, **streams):
    script = f"import sys, jaxslu.cli\ndef main(_):\n {body}\njaxslu.cli.Command('').run(main, [])"
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE} | streams
    done = subprocess.run([sys.executable, "-c", script], text=True, timeout=60, **streams)
    return done.returncode, done.stderr


@pytest.fixture
def closed():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("rows", [1, 100_000])
def test_the_status_survives_a_closed_pipe(rows, unbuffered, closed, monkeypatch):
    monkeypatch.setenv("PYTHONUNBUFFERED", unbuffered)
    assert run(REPORT.format(rows=rows), stdout=closed) == (3, "worse\n")
    assert run(REPORT.format(rows=rows), stdout=closed, stderr=closed) == (3, None)


def test_success_and_failure_survive_a_closed_pipe(closed):
    assert run("print('done')", stdout=closed) == (0, "")
    assert run("raise jaxslu.cli.UserError('no')", stderr=closed) == (1, None)
    assert run("open('/dev/stdout', 'wb', 0).write(b'errors')", stdout=closed)[0] == 1


def test_an_endless_stream_ends_with_its_reader(closed):
    assert run(FILTER, stdout=closed) == (0, "")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux")
@pytest.mark.parametrize("body", ["print('done')", FILTER])
def test_a_full_disk_behind_standard_output_gets_one_message(body):
    with Path("/dev/full").open("w") as full:
        status, message = run(body, stdout=full)
    assert (status, message.count("\n")) == (1, 1)
    assert message.startswith("error: no room to write")


def test_the_warnings_of_libraries_are_shown():
    body = "import logging, warnings; logging.getLogger('absl').warning('A!'); warnings.warn('B!')"
    _, shown = run(body)
    assert "A!" in shown and "B!" in shown
