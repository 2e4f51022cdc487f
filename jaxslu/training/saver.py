"""Writes checkpoints on a thread, so that the device never waits for a disk."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

REST = 4  # After a write, so many times as long. Writing takes cores and the GIL from training.


class Saver:
    """If steps come faster than it writes, it passes over what is neither the latest nor the best.

    After a failed write it makes no other, as a resumed run might then lack its best step.
    """

    def __init__(self) -> None:
        self._thread, self._lock = ThreadPoolExecutor(1, "checkpoints"), threading.Lock()
        self._waiting: list[tuple[Callable[[], None], bool]] = []
        self._last: Future[None] | None = None
        self._hurry, self._rested = threading.Event(), 0.0

    def add(self, write: Callable[[], None], is_best: bool) -> None:
        """Raises the error of an earlier write, if it had one."""
        if self._last and self._last.done():
            self._last.result()
        with self._lock:
            best = [item for item in self._waiting if item[1] and not is_best]
            self._waiting = [*best, (write, is_best)]
        self._last = self._thread.submit(self._write_waiting, self._last)

    def wait(self) -> None:
        """Returns once all is on disk."""
        self._hurry.set()
        if self._last:
            self._last.result()

    def _write_waiting(self, earlier: Future[None] | None) -> None:
        if earlier:
            earlier.result()
        self._hurry.wait(self._rested - time.monotonic() if self._waiting else 0)
        with self._lock:
            taken, self._waiting = self._waiting, []
        for write, _ in taken:
            began = time.monotonic()
            write()
            self._rested = time.monotonic() + REST * (time.monotonic() - began)
