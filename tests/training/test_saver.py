import threading

import pytest

from jaxslu.training.saver import Saver


@pytest.fixture
def busy():
    """A saver in the middle of a write, and what lets that write end, with an error if given."""
    saver, began, may_end, errors = Saver(), threading.Event(), threading.Event(), []

    def slow():
        began.set()
        may_end.wait()
        if errors:
            raise errors[0]

    saver.add(slow, True)
    began.wait()
    yield saver, lambda *error: (errors.extend(error), may_end.set())
    may_end.set()


def test_a_slow_disk_gets_the_best_step_and_then_the_latest(busy):
    (saver, end), written = busy, []
    for step, is_best in enumerate([True, False, True, False, False]):
        saver.add(lambda step=step: written.append(step), is_best)
    end()
    saver.wait()
    assert written == [2, 4]


def test_nothing_is_written_after_a_failed_write(busy):
    (saver, end), written = busy, []
    saver.add(lambda: written.append(1), False)
    end(OSError("full"))
    with pytest.raises(OSError, match="full"):
        saver.wait()
    assert written == []
