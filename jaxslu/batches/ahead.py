"""Starts work before its results are needed."""

import collections
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor


def ahead[T](started: Iterable[T], count: int) -> Iterator[T]:
    """The same items, each one given only after `count` more have been taken from `started`."""
    waiting: collections.deque[T] = collections.deque()
    for item in started:
        waiting.append(item)
        if len(waiting) > count:
            yield waiting.popleft()
    yield from waiting


def on_threads[T, R](
    work: Callable[[T], R], items: Iterable[T], threads: int, count: int
) -> Iterator[R]:
    """As `map`, with the work running up to `count` items ahead."""
    with ThreadPoolExecutor(threads) as pool:
        for future in ahead((pool.submit(work, item) for item in items), count):
            yield future.result()
