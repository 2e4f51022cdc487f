import subprocess
import sys
from pathlib import Path

import pytest


def test_shellcheck_finds_nothing(launch_folder):
    command = [Path(sys.executable).with_name("shellcheck"), "-x", *launch_folder.glob("*.sh")]
    result = subprocess.run(command, cwd=launch_folder.parent, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize("script", ["local.sh", "kubernetes.sh", "tpu.sh"])
def test_help_shows_the_usage(sandbox, script):
    result = sandbox.run(script, "--help")
    assert result.returncode == 0
    assert f"launch/{script} " in result.stdout
    assert "shellcheck" not in result.stdout


@pytest.mark.parametrize(
    ("command", "variables", "message"),
    [
        ("local.sh", {}, "N must be"),
        ("local.sh 0", {}, "N must be"),
        ("local.sh --config=atis", {}, "N must be"),
        ("slurm.sh --config=atis", {}, "sbatch"),
        ("kubernetes.sh 2", {}, "set IMAGE"),
        ("kubernetes.sh 2", {"IMAGE": "image", "JOB": "My_job"}, "JOB must be"),
        ("kubernetes.sh 2", {"IMAGE": "image", "GPUS": "all"}, "GPUS must be"),
        ("tpu.sh train pod --config=atis", {}, "its zone"),
        ("tpu.sh train pod zone-a --config=atis", {}, "--workdir that"),
        ("tpu.sh start pod zone-a", {}, "neither"),
    ],
)
def test_a_mistake_is_named_and_starts_nothing(sandbox, command, variables, message):
    result = sandbox.run(*command.split(), **variables)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr.splitlines()[0]
    assert not sandbox.calls("*")
