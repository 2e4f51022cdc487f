import shutil
import signal

import pytest


@pytest.mark.parametrize("dry", [False, True])
def test_a_spooled_copy_passes_the_arguments(sandbox, launch_folder, awkward, dry):
    spooled = shutil.copy(launch_folder / "slurm.sh", sandbox.folder / "slurm_script")
    mode = {"DRY_RUN": "1"} if dry else {"SLURM_JOB_ID": "7"}
    result = sandbox.run(spooled, *awkward, PYTHON="other python", **mode)
    if dry:
        assert not sandbox.calls("srun")
        result = sandbox.replay(result.stdout)
    assert result.returncode == 0
    assert sandbox.calls("srun") == [
        ["other python", "-m", "jaxslu.train", "--cluster=auto", *awkward]
    ]


def test_the_signal_it_asks_for_saves_then_requeues(sandbox, launch_folder):
    assert "\n#SBATCH --signal=B:USR1@" in (launch_folder / "slurm.sh").read_text()
    job = sandbox.start("slurm.sh", SLURM_JOB_ID="7", PLAN="save")
    sandbox.wait_for_trainers(1)
    job.send_signal(signal.SIGUSR1)
    assert sandbox.finish(job).returncode == 75
    assert (sandbox.folder / "saved.0").exists()
    assert sandbox.calls("scancel") == [["--signal=TERM", "7"]]
    assert sandbox.calls("scontrol") == [["requeue", "7"]]


def test_a_task_that_the_signal_kills_before_python_runs_is_requeued_too(sandbox):
    job = sandbox.start("slurm.sh", SLURM_JOB_ID="7", PLAN="die")
    sandbox.wait_for_trainers(1)
    job.send_signal(signal.SIGUSR1)
    assert sandbox.finish(job).returncode == 143
    assert sandbox.calls("scontrol") == [["requeue", "7"]]


@pytest.mark.parametrize("status", [0, 1, 75])
def test_a_finished_failed_or_cancelled_job_is_not_requeued(sandbox, status):
    assert sandbox.run("slurm.sh", SLURM_JOB_ID="7", PLAN=str(status)).returncode == status
    assert not sandbox.calls("scontrol")
