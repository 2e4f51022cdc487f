"""Starts work before its results are needed."""

import collections
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def ahead(started: Iterable[T], count: int) -> Iterator[T]:
    """The same items, each one given only after `count` more have been taken from `started`."""
    waiting: collections.deque[T] = collections.deque()
    for item in started:
        waiting.append(item)
        if len(waiting) > count:
            yield waiting.popleft()
    yield from waiting
