"""Reads a text as spoken words, each with the punctuation that follows it."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from jaxslu.text.normaliser import Normaliser, Word

# For each condition but "all": the marks that it keeps, strongest first, and what stands for them.
_KEPT = {
    "period_comma": {".": ".?!…", ",": ",;"},
    "period": {".": ".?!…"},
    "restored": {"?": "?", ".": ".!;…", ",": ",:—"},  # What a model predicts, by IWSLT's rules.
}
CONDITIONS = ("all", "period_comma", "period")  # The study's.

OTHER_SCRIPTS = dict(zip("，、。？！；：،؟؛।", ",,.?!;:,?;.", strict=True))
_AS_ASCII = str.maketrans(OTHER_SCRIPTS)
_NOT_SPEECH = re.compile(r"[<\[]/?\w+[>\]]")  # Such as `[noise]`, which the normaliser skips.
_DASH = re.compile(r"--+|[—―]|(?<=\s)[-–](?=\s)|–(?=\s)")
_ELLIPSIS = re.compile(r"\.\.+")
_UNSPACED_BREAK = re.compile(rf"--|\.\.|[—―…{''.join(OTHER_SCRIPTS)}]")
_CLITICS = frozenset(("s", "t", "d", "m", "re", "ve", "ll"))
ABBREVIATION = re.compile(
    r"(?i:mrs?|ms|dr|vs|etc)|[A-HJ-Z]|(?=[A-Z])(?i:prof|st|mt|ft|gen|gov|sen|rep|rev|col|lt|sgt"
    r"|capt|jr|sr|inc|corp|co|ltd|bros|jan|feb|aug|sept?|oct|nov|dec)"
)
# After an abbreviation, only such a word shows that its dot also ends the sentence.
_NEW_SENTENCE = re.compile(
    r"\W*(?:$|(?:A|An|And|But|So|Now|The|This|That|These|There|Then|It|He|She|We|You|They|In|If"
    r"|When|What|Why|How|Our)\b(?!\.))"
)


class Marked(NamedTuple):
    """A text, with one entry in each list for every spoken word."""

    text: str
    words: list[Word]
    marks: list[str]  # All the punctuation up to the next word, without spaces; "" for none.
    breaks: list[bool]  # Whether a mark can stand there: not within `don't`, `x-ray` or `$25`.

    @property
    def forms(self) -> list[str]:
        return [word.form for word in self.words]


def read_marked(text: str, normaliser: Normaliser) -> Marked:
    """A dash is read as `—` and an ellipsis as `…`. An abbreviation's dot is not a mark.

    >>> read_marked('Dr. No said: "don\\'t!"', Normaliser()).marks
    ['', '', ':"', '', '!"']
    """
    words = normaliser.words(text)
    marks, breaks = [""] * len(words), [True] * len(words)
    for at, word in enumerate(words):
        is_last = at + 1 == len(words)
        stop = len(text) if is_last else words[at + 1].start
        if text[word.end - 1 : stop] == word.form[-1] + " ":
            continue
        end = written_end(text, word)
        gap = text[end:stop] + " " * is_last
        if stop < word.end or not _is_break(
            gap, text[end - 1], "" if is_last else words[at + 1].form
        ):
            breaks[at] = False
            continue
        marks[at] = _mark(gap)
        if text[end - 1] == "." and not keep(marks[at], "restored"):
            marks[at] = "." * bool(_NEW_SENTENCE.match(text, end)) + marks[at]
    return Marked(text, words, marks, breaks)


@lru_cache(maxsize=1 << 10)
def keep(mark: str, condition: str) -> str:
    """What is left of a mark in one of `CONDITIONS`, or in "restored": `,`, `.`, `?` or ""."""
    if condition == "all":
        return mark
    return next((kept for kept, any_of in _KEPT[condition].items() if set(any_of) & set(mark)), "")


def written_end(text: str, word: Word) -> int:
    """Where a word ends, with its dot if it is an abbreviation."""
    dotted = text.startswith(".", word.end) and not text.startswith("..", word.end)
    return word.end + bool(dotted and ABBREVIATION.fullmatch(text, word.start, word.end))


def is_unspaced(character: str) -> bool:
    """Whether a character is Chinese or Japanese, whose marks need no space after them."""
    return character.isalpha() and unicodedata.name(character, "").startswith(
        ("CJK", "HIRA", "KATA")
    )


def split_gap(gap: str) -> tuple[str, str]:
    """What belongs to the word before, with the white space, and what opens the word after."""
    chunks = gap.rsplit(maxsplit=1)
    opening = chunks[-1] if chunks and chunks[-1] != gap and not gap[-1].isspace() else ""
    return gap[: len(gap) - len(opening)], opening


def _is_break(gap: str, before: str, following: str) -> bool:
    if following in _CLITICS and gap.strip() in ("'", "’") and not gap[-1].isspace():
        return False
    return any(map(str.isspace, gap)) or bool(_UNSPACED_BREAK.search(gap)) or is_unspaced(before)


def _mark(gap: str) -> str:
    own, opening = split_gap(_NOT_SPEECH.sub("", gap))
    own = _ELLIPSIS.sub("…", _DASH.sub("—", own.translate(_AS_ASCII)))
    # A hyphen ends a broken-off word, and a dot can begin one: neither is a mark.
    kept = own.replace("-", "") + "".join(filter("([{\"'“‘«`".__contains__, opening))
    return "".join(sign for sign in kept if sign == "`" or unicodedata.category(sign)[0] == "P")
