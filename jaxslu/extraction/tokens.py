"""What the network reads: words and punctuation marks, each with its place in the text."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from jaxtyping import Int

from jaxslu.text import Normaliser, Word, read_marked, word_range

SHAPES = 5


def spoken_tokens(text: str, normaliser: Normaliser) -> list[Word]:
    """Spoken words and the marks between them. A mark takes up no characters."""
    marked = read_marked(text, normaliser)
    tokens = []
    for word, mark in zip(marked.words, marked.marks, strict=True):
        tokens.append(word)
        if mark:
            tokens.append(Word(mark, word.end, word.end))
    return tokens


def written_tokens(text: str) -> list[Word]:
    """Runs of letters and digits as they are written, and each other character alone."""
    return [Word(match[0], *match.span()) for match in _written()(text)]


@functools.cache
def _written() -> Callable[[str], Iterator[Any]]:
    import regex

    return regex.compile(r"[\w--[\p{Han}\p{Hiragana}\p{Katakana}]]+|\X(?<!\s)", regex.V1).finditer


def token_range(tokens: Sequence[Word], start: int, end: int) -> tuple[int, int]:
    """The tokens that `text[start:end]` touches, less any marks at its edges."""
    return trimmed(tokens, *word_range(tokens, start, end))


def trimmed(tokens: Sequence[Word], first: int, stop: int) -> tuple[int, int]:
    while first < stop and tokens[first].start == tokens[first].end:
        first += 1
    while first < stop and tokens[stop - 1].start == tokens[stop - 1].end:
        stop -= 1
    return first, stop


def shapes_of(forms: Iterable[str]) -> Int[np.ndarray, " forms"]:
    """The letter case, which an uncased encoder cannot see."""
    return np.fromiter(map(_shape, forms), np.int32)


def _shape(form: str) -> int:
    if not form[0].isalpha():
        return 1 if form[0].isdigit() else 2
    if not form[0].isupper():
        return 0
    return 3 if len(form) > 1 and form.isupper() else 4
