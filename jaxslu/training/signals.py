"""Turns Ctrl-C and SIGTERM into a request to stop at the end of a step."""

import contextlib
import signal
import threading
from collections.abc import Iterator

RESUMABLE = 75  # EX_TEMPFAIL: the exit status that tells a scheduler to run the job again.


@contextlib.contextmanager
def stop_requests() -> Iterator[threading.Event]:
    """An event that the first signal sets. A second Ctrl-C interrupts as usual."""
    requested = threading.Event()

    def request(number: int, _frame: object) -> None:
        requested.set()
        if number == signal.SIGINT:
            signal.signal(number, before[signal.SIGINT])

    # Python lets only the main thread handle signals.
    is_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if is_main else ()
    before = {number: signal.signal(number, request) for number in numbers}
    try:
        yield requested
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
