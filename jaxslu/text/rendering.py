"""Writes words and their marks as text."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain, pairwise

from jaxslu.text import scripts
from jaxslu.text.marks import (
    ABBREVIATION,
    Marked,
    has_greek_mark,
    is_unspaced,
    other_marks,
    split_gap,
    written_end,
)

_MASK = "\0"
_CLOSING = "\"'”’»)]}」』）%*#/_-"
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

    Words, their case, white space, notes, quotes, brackets and dashes stay as they were written.
    """
    text, words, normaliser = marked.text, marked.words, marked.normaliser
    said = normaliser.without_notes(text)
    parts: list[str] = []
    done = 0
    for at, (old, new) in enumerate(zip(marked.marks, marks, strict=True)):
        if marked.breaks[at] and (old or new):
            start = written_end(text, words[at])
            stop = len(text) if at + 1 == len(words) else words[at + 1].start
            # A note has marks of its own, so it passes through as signs that mean nothing.
            gap, hidden = _masked(text[start:stop], said[start:stop])
            gap = _gap(gap, new, marked, start, stop)
            pieces = zip(gap.split(_MASK), (*hidden, ""), strict=True)
            parts += text[done:start], *chain.from_iterable(pieces)
            done = stop
    return "".join(parts) + text[done:]


def _masked(gap: str, said: str) -> tuple[str, tuple[str, ...]]:
    if gap == said and _MASK not in gap:
        return gap, ()
    masked = "".join(a if a == b else _MASK for a, b in zip(gap, said, strict=True))
    return masked, tuple(a for a, b in zip(gap, masked, strict=True) if b == _MASK)


def _gap(gap: str, mark: str, marked: Marked, start: int, stop: int) -> str:
    text, knows_scripts = marked.text, marked.normaliser.traits.knows_scripts
    before, is_last = text[start - 1], stop == len(text)
    own, opening = (gap, "") if is_last else split_gap(gap)
    is_greek = knows_scripts and has_greek_mark(gap, text, start)
    own = _replaced(knows_scripts, is_greek).sub("", own)
    if (mark == "," and _DASH.search(own)) or (mark == "." and before == "."):
        mark = ""  # The dash, or the abbreviation's dot, stands for it.
    is_apart = is_unspaced(before, knows_scripts)
    if knows_scripts:
        if mark in (",", ".", "?"):
            mark = scripts.spell(mark, text, start, marked.normaliser.marks)
        is_apart = is_apart or is_unspaced(text[stop : stop + 1]) or mark in (*"，、。？．",)
    elif is_apart:
        mark = mark.translate(_WIDE)
    if not (is_apart or is_last or any(map(str.isspace, own)) or _DASH.search(own)):
        own += " "  # Only a mark kept the two words apart.
    rest = own.lstrip(_CLOSING + "】》〉" * knows_scripts) if not own.startswith("--") else own
    return own.removesuffix(rest) + mark + rest + opening


@cache
def _replaced(knows_scripts: bool, is_greek: bool) -> re.Pattern[str]:
    others = "".join(map(chr, other_marks(knows_scripts))) + "·\u0387" * is_greek
    return re.compile(rf"(?<!\s)\s*+[,.?!;:…{others}]+")
