import re
import signal

import pytest


@pytest.mark.parametrize("dry", [False, True])
def test_each_process_gets_its_rank_and_the_arguments(sandbox, awkward, dry):
    result = sandbox.run("local.sh", "3", *awkward, PYTHON="other python", DRY_RUN=str(int(dry)))
    if dry:
        assert not sandbox.calls("other python")
        result = sandbox.replay(result.stdout)
    assert result.returncode == 0
    calls = sandbox.calls("other python")
    coordinator = calls[0][2]
    assert re.fullmatch(r"--coordinator=127\.0\.0\.1:\d+", coordinator)
    assert calls == [
        ["-m", "jaxslu.train", coordinator, "--processes=3", f"--process_id={rank}", *awkward]
        for rank in range(3)
    ]


@pytest.mark.parametrize("plan", ["hang 3", "3 save"])
def test_one_failure_ends_the_others(sandbox, plan):
    result = sandbox.run("local.sh", "2", PLAN=plan)
    assert result.returncode == 3
    assert f"process {plan.split().index('3')} ended with status 3" in result.stderr


def test_a_failure_while_saving_is_not_reported_as_saved(sandbox):
    assert sandbox.run("local.sh", "2", PLAN="75 1").returncode == 1


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_a_signal_lets_every_process_save(sandbox, number):
    launcher = sandbox.start("local.sh", "2", PLAN="save save")
    sandbox.wait_for_trainers(2)
    launcher.send_signal(number)
    assert sandbox.finish(launcher).returncode == 75
    assert len(list(sandbox.folder.glob("saved.*"))) == 2
