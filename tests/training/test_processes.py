"""The real command in real processes: killed, resumed, and spread over devices and hosts."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import jax
import numpy as np
import pytest

from jaxslu.store import load_folder

ROOT = Path(__file__).parents[2]
# Long enough that every signal arrives before the end.
LONG = ["--config.train.epochs=14", "--config.train.learning_rate=0.005"]


@pytest.fixture
def start(toy, tmp_path):
    started = []

    def launch(*flags, command=(sys.executable, "-m", "jaxslu.train"), devices=1):
        variables = {"JAX_NUM_CPU_DEVICES": str(devices), "JAX_PLATFORMS": "cpu"}
        variables |= {"PYTHON": sys.executable, "PYTHONPATH": str(ROOT)}
        started.append(
            subprocess.Popen(
                [*command, f"--config={toy}/config.py", *LONG, "--workdir=runs/a", *flags],
                cwd=tmp_path,
                env=os.environ | variables,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
        )
        return started[-1]

    yield launch
    for process in started:
        process.kill()


@pytest.fixture(scope="module")
def uninterrupted(toy):
    from jaxslu import train

    train.command.run(train.main, [f"--config={toy}/config.py", *LONG, f"--workdir={toy}/whole"])
    return toy / "whole"


def finish(process, status=0):
    output, _ = process.communicate(timeout=300)
    assert process.returncode == status, output
    return output


def saved_step(folder):
    return max((int(p.name) for p in folder.glob("checkpoints/*") if p.name.isdigit()), default=0)


def wait_for_a_new_checkpoint(folder, process):
    before = saved_step(folder)
    while saved_step(folder) == before:
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.005)


def assert_same_run(first, second, tolerance):
    def record(folder):
        history = json.loads((folder / "history.json").read_text())
        scores = json.loads((folder / "metrics.json").read_text())
        return load_folder(folder / "model").weights, history, scores

    jax.tree.map(
        lambda a, b: np.testing.assert_allclose(a, b, tolerance, tolerance),
        record(first),
        record(second),
    )


def test_ctrl_c_then_kill_then_the_same_model(start, tmp_path, uninterrupted):
    folder = tmp_path / "runs/a"
    for number, status in [(signal.SIGINT, 75), (signal.SIGKILL, -9)]:
        process = start()
        wait_for_a_new_checkpoint(folder, process)
        process.send_signal(number)
        assert "Traceback" not in finish(process, status)
    assert "Resuming" in finish(start())
    assert_same_run(folder, uninterrupted, 0)


def test_four_devices_then_two_processes_one_of_them_lost(start, tmp_path, uninterrupted):
    folder = tmp_path / "runs/a"
    four = start(devices=4)
    wait_for_a_new_checkpoint(folder, four)
    four.terminate()
    finish(four, 75)

    def pair():
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            job = [f"--coordinator=127.0.0.1:{probe.getsockname()[1]}", "--processes=2"]
        processes = [start(*job, f"--process_id={rank}") for rank in range(2)]
        wait_for_a_new_checkpoint(folder, processes[0])
        return processes

    first, second = pair()
    second.terminate()
    finish(second, 75)
    assert "Saved step" in finish(first, 75)

    first, second = pair()
    second.kill()
    first.communicate(timeout=200)
    assert first.returncode not in (0, 75)

    output = finish(start(command=[ROOT / "launch/local.sh", "2"]))
    assert output.count("Scores on test") == 1
    assert_same_run(folder, uninterrupted, 2e-3)

    finish(start())  # One device reads the best checkpoint, and writes the model and scores again.
    assert_same_run(folder, uninterrupted, 2e-3)


@pytest.mark.parametrize(
    "moment",
    ["experiments.experiment._plan", "experiments.experiment.save_folder", "report.render_table"],
)
def test_sigterm_outside_the_steps_is_resumable_too(toy, toy_run, monkeypatch, moment):
    from jaxslu import train

    monkeypatch.setattr(f"jaxslu.{moment}", lambda *_: signal.raise_signal(signal.SIGTERM))
    flags = [f"--config={toy}/config.py", "--config.compare_baseline", f"--workdir={toy_run}"]
    with pytest.raises(SystemExit, match="75"):
        train.command.run(train.main, flags)
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
