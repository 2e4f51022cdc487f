"""Ends a run on a signal, in a way that the same command can resume."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from typing import NoReturn

RESUMABLE = 75  # EX_TEMPFAIL: the exit status that tells a scheduler to run the job again.


@contextlib.contextmanager
def leaving_when_preempted() -> Iterator[None]:
    """For a whole command. Outside the steps all is saved, so SIGTERM ends it at once."""

    def leave(_number: int, _frame: object) -> NoReturn:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)  # Another must not cut the tidying short.
        raise SystemExit(RESUMABLE)

    with _handling(leave, signal.SIGTERM):
        yield


@contextlib.contextmanager
def stop_requests() -> Iterator[threading.Event]:
    """An event that Ctrl-C and SIGTERM set. A second Ctrl-C interrupts as usual."""
    requested = threading.Event()

    def request(number: int, _frame: object) -> None:
        requested.set()
        if number == signal.SIGINT:
            signal.signal(number, signal.default_int_handler)

    with _handling(request, signal.SIGINT, signal.SIGTERM):
        yield requested


@contextlib.contextmanager
def _handling(handler: Callable[[int, object], None], *numbers: int) -> Iterator[None]:
    # Python lets only the main thread handle signals.
    is_main = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, handler) for number in numbers if is_main}
    try:
        yield
    finally:
        for number, own in before.items():
            signal.signal(number, own)
