"""Cuts a call's texts into runs of a bounded size, so that its memory is bounded too."""

from collections.abc import Callable, Iterable, Iterator

CHARACTERS = 500_000  # Whose tag scores are held at a time.


def chunks[T](items: Iterable[T], size_of: Callable[[T], int], most: int) -> Iterator[list[T]]:
    """All items in order. A run ends with the item that brings it to `most`."""
    chunk, size = [], 0
    for item in items:
        chunk.append(item)
        size += size_of(item)
        if size >= most:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
