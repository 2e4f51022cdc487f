"""Numbers for words, characters and tags."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from jaxtyping import Bool, Int

UNKNOWN_TAG = -1  # A word whose tag nobody knows; the loss sums over all tags there.
WORD_CHARACTERS = 16  # The character CNN reads both ends of a longer word.


class Vocabulary:
    """Strings numbered from 1 in the order given; 0 stands for any other."""

    def __init__(self, items: Iterable[str]) -> None:
        self._ids = {item: number for number, item in enumerate(dict.fromkeys(items), 1)}
        self.items = list(self._ids)

    @property
    def size(self) -> int:
        """The rows that a table needs, the unknown one included."""
        return len(self.items) + 1

    def ids(self, items: Iterable[str]) -> Int[np.ndarray, " items"]:
        lookup = self._ids.get
        return np.array([lookup(item, 0) for item in items], np.int32)


class Numbering(dict[str, int]):
    """Gives each string the next number the first time it is looked up."""

    def __missing__(self, item: str) -> int:
        self[item] = number = len(self)
        return number


def spell(words: Sequence[str], alphabet: Vocabulary) -> Int[np.ndarray, "words characters"]:
    """Character ids, shifted up by one so that 0 is padding and 1 an unknown character."""
    half = WORD_CHARACTERS // 2
    ends = [word if len(word) <= 2 * half else word[:half] + word[-half:] for word in words]
    filled = np.arange(WORD_CHARACTERS) < np.array([len(word) for word in ends], int)[:, None]
    ids = np.zeros(filled.shape, np.int32)
    ids[filled] = alphabet.ids("".join(ends)) + 1
    return ids


def bio_tags(slot_types: Sequence[str]) -> list[str]:
    """Tag names by id: O is 0, and slot type n has B at 2n + 1 and I at 2n + 2."""
    return ["O", *(f"{prefix}-{name}" for name in slot_types for prefix in "BI")]


def allowed_tags(tags: Int[Any, "batch time"], count: int) -> Bool[Any, "batch time count"]:
    """The marginalised CRF's mask: a word's own tag, or any where that is unknown."""
    return (tags[..., None] == UNKNOWN_TAG) | (tags[..., None] == np.arange(count)[None, None])
