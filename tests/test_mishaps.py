"""Full disks, read-only folders and rival processes: one message, and nothing saved is lost."""

import contextlib
import os
import resource
import shutil
import signal
import subprocess
import sys

import filelock
import pytest


@contextlib.contextmanager
def files_of_at_most(size):
    """The kernel then fails a longer write part-way, as it does on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
        signal.signal(signal.SIGXFSZ, handler)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def again(toy, toy_run, tmp_path):
    """The flags that repeat the finished run in a copy of its folder."""
    folder = shutil.copytree(toy_run, tmp_path / "run")
    return [f"--config={toy}/config.py", "--config.compare_baseline", f"--workdir={folder}"]


def test_a_full_disk_spares_the_saved_model(again, tmp_path, jaxslu_command):
    before = contents(tmp_path / "run/model")
    with files_of_at_most(8000):
        message = jaxslu_command("train", *again, fails=True)
    assert "weights.safetensors" in message
    assert contents(tmp_path / "run/model") == before


def test_a_full_disk_spares_an_earlier_output(toy, tmp_path, jaxslu_command):
    (output := tmp_path / "rows.jsonl").write_text("kept")
    with files_of_at_most(1000):
        flags = [f"--input={toy}/train.jsonl", f"--output={output}"]
        assert "rows.jsonl" in jaxslu_command("convert", *flags, fails=True)
    assert contents(tmp_path) == {output: b"kept"}


def test_a_full_disk_is_named_with_its_remedy(toy, tmp_path, jaxslu_command):
    flags = [f"--input={toy}/dev.jsonl", f"--output={tmp_path}/a.jsonl", "--recogniser=simulated"]
    with files_of_at_most(1000):
        message = jaxslu_command("transcribe", *flags, fails=True)
    assert message.startswith(f"error: no room to write {tmp_path}/a.jsonl")
    assert "free some space" in message


@pytest.mark.parametrize("content", [b'{"identity": {"se', b"", b"\0" * 9, b"[]", b"\xff"])
def test_a_damaged_record_of_a_run_is_named(content, toy, tmp_path, jaxslu_command):
    (tmp_path / "run.json").write_bytes(content)
    flags = [f"--config={toy}/config.py", f"--workdir={tmp_path}"]
    assert "run.json is damaged" in jaxslu_command("train", *flags, fails=True)


def test_a_second_run_in_one_folder_is_refused(again, tmp_path, jaxslu_command):
    with filelock.FileLock(tmp_path / "run/.lock"):
        before = contents(tmp_path)
        assert "another process is training" in jaxslu_command("train", *again, fails=True)
        assert contents(tmp_path) == before


def test_without_a_writable_cache_training_says_so_and_prediction_works(
    again, tmp_path, monkeypatch, jaxslu_command
):
    monkeypatch.setenv("JAXSLU_CACHE", f"{os.devnull}/cache")  # Closed even to root.
    assert "set JAXSLU_CACHE" in jaxslu_command("train", *again, fails=True)
    command = [sys.executable, "-m", "jaxslu.predict", f"--model={tmp_path}/run/model"]
    done = subprocess.run(command, input="stop\n", capture_output=True, text=True, check=True)
    assert ('"intent":"stop"' in done.stdout, done.stderr) == (True, "")
