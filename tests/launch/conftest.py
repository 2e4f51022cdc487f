"""Runs launchers with stand-ins for every command that could reach a cluster."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

HERE = Path(__file__).parent
LAUNCH = HERE.parents[1] / "launch"
COMMANDS = ["python", "other python", "srun", "scancel", "scontrol", "kubectl", "gcloud"]


class Sandbox:
    def __init__(self, folder):
        self.folder = folder
        self.started = []
        source = (HERE / "stand_in.py").read_text()
        for name in COMMANDS:
            (folder / name).write_text(f"#!{sys.executable} -S\n{source}")
            (folder / name).chmod(0o755)

    def start(self, script, *arguments, **variables):
        # A test runner started in the background would hand down an ignored SIGINT.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        process = subprocess.Popen(
            [LAUNCH / script, *arguments],
            cwd=self.folder,
            env={"PATH": f"{self.folder}:/usr/bin:/bin", "LC_ALL": "C.UTF-8", **variables},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            start_new_session=True,
        )
        self.started.append(process)
        return process

    def finish(self, process):
        """Returns only once the launcher's children, which hold its pipes, have ended too."""
        stdout, stderr = process.communicate(timeout=30)
        self.started.remove(process)
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def run(self, script, *arguments, **variables):
        return self.finish(self.start(script, *arguments, **variables))

    def calls(self, name):
        """The arguments of each call of a stand-in."""
        return sorted(json.loads(path.read_text()) for path in self.folder.glob(f"{name}.*.json"))

    def wait_for_trainers(self, count):
        deadline = time.monotonic() + 30
        while len(self.calls("python")) < count:
            assert time.monotonic() < deadline
            time.sleep(0.02)

    def replay(self, printed):
        """Runs what a dry run printed."""
        (self.folder / "printed.sh").write_text(f"#!/usr/bin/env bash\nset -e\n{printed}")
        (self.folder / "printed.sh").chmod(0o755)
        return self.run(self.folder / "printed.sh")


@pytest.fixture
def sandbox(tmp_path):
    box = Sandbox(tmp_path)
    yield box
    for process in box.started:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


@pytest.fixture
def launch_folder():
    return LAUNCH


@pytest.fixture
def awkward():
    """Arguments that a careless launcher would split, expand or drop."""
    return [
        *("--workdir=runs/my run", "", "it's", '"quoted"', "back\\slash\\", "*", "~", "{a,b}"),
        *("$HOME", "$(RANK)", "$$", "`date`", "a; b & c", "two\nlines\n", "\ttab\r", "%s"),
        *("# no: [comment]", "no", "-n", "Zürich 楽 👍", "\u2028\x85"),
    ]
