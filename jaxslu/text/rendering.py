"""Writes words and their marks as text."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from jaxslu.text.marks import (
    ABBREVIATION,
    OTHER_SCRIPTS,
    Marked,
    is_unspaced,
    split_gap,
    written_end,
)

_REPLACED = re.compile(rf"(?<!\s)\s*+[,.?!;:…{''.join(OTHER_SCRIPTS)}]+")
_CLOSING = re.compile(r"[\"'”’»)\]}」』）%*#/_-]*")
_DASH = re.compile(r"--|[—―]|\s[-–]\s")
_OPENING = "([{“‘«"
_WIDE = str.maketrans(",.?!;:", "，。？！；：")


def render(words: Iterable[str], marks: Iterable[str]) -> str:
    """The words with a space between them, each followed by its mark.

    >>> render(["well", "hello", "you"], [",", "(", ")."])
    'well, hello (you).'
    """
    parts = []
    for (word, following), mark in zip(pairwise([*words, ""]), marks, strict=True):
        closing = mark.rstrip(_OPENING)
        # Against `Inc` or between two letters, a period would be read back as an abbreviation's.
        is_unclear = closing.startswith(".") and (
            ABBREVIATION.fullmatch(word) or len(word) == len(following) == 1
        )
        space = " " if is_unclear else ""
        parts.append(f"{word}{space}{closing} {mark[len(closing) :]}")
    return "".join(parts).removesuffix(" ")


def rewrite(marked: Marked, marks: Sequence[str]) -> str:
    """The text with these marks in place of its own `, . ? ! ; : …`.

    Words, their case, white space, quotes, brackets and dashes stay as they were written.
    """
    text, words = marked.text, marked.words
    parts: list[str] = []
    done = 0
    for at, (old, new) in enumerate(zip(marked.marks, marks, strict=True)):
        if marked.breaks[at] and (old or new):
            start, is_last = written_end(text, words[at]), at + 1 == len(words)
            stop = len(text) if is_last else words[at + 1].start
            parts += text[done:start], _gap(text[start:stop], new, text[start - 1], is_last)
            done = stop
    return "".join(parts) + text[done:]


def _gap(gap: str, mark: str, before: str, is_last: bool) -> str:
    own, opening = (gap, "") if is_last else split_gap(gap)
    own = _REPLACED.sub("", own)
    if (mark == "," and _DASH.search(own)) or (mark == "." and before == "."):
        mark = ""  # The dash, or the abbreviation's dot, stands for it.
    if is_unspaced(before):
        mark = mark.translate(_WIDE)
    elif not (is_last or any(map(str.isspace, own)) or _DASH.search(own)):
        own += " "  # Only a mark kept the two words apart.
    cut = 0 if own.startswith("--") else _CLOSING.match(own).end()  # type: ignore[union-attr]
    return own[:cut] + mark + own[cut:] + opening
