"""Reads a text as spoken words, each with the punctuation that follows it."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import NamedTuple

from jaxslu.text.characters import OWN_MARKS
from jaxslu.text.normaliser import Normaliser
from jaxslu.text.scripts import script_at, script_of
from jaxslu.text.spans import Word

# For each condition but "all": the marks that it keeps, strongest first, and what stands for them.
_KEPT = {
    "period_comma": {".": ".?!…", ",": ",;"},
    "period": {".": ".?!…"},
    "restored": {"?": "?", ".": ".!;…", ",": ",:—"},  # What a model predicts, by IWSLT's rules.
}
CONDITIONS = ("all", "period_comma", "period")  # The study's.

_FIRST_KNOWN = "，、。？！；：،؟؛।"  # To version 1 of the rules.
_GREEK = str.maketrans(";·\u0387", "?;;")
_NOT_SPEECH = re.compile(r"[<\[]/?\w+[>\]]")  # Such as `[noise]`, which the normaliser skips.
_DASH = re.compile(r"--+|[—―]|(?<=\s)[-–](?=\s)|–(?=\s)")
_ELLIPSIS = re.compile(r"\.\.+")
_UNSPACED_BREAK = re.compile(r"--|\.\.|[—―…]")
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
    normaliser: Normaliser

    @property
    def forms(self) -> list[str]:
        return [word.form for word in self.words]


def read_marked(text: str, normaliser: Normaliser) -> Marked:
    """A dash is read as `—` and an ellipsis as `…`. An abbreviation's dot is not a mark.

    >>> read_marked('Dr. No said: "don\\'t!"', Normaliser()).marks
    ['', '', ':"', '', '!"']
    """
    words, written, text = normaliser.words(text), text, normaliser.without_notes(text)
    knows_scripts = normaliser.traits.knows_scripts
    marks, breaks = [""] * len(words), [True] * len(words)
    for at, word in enumerate(words):
        is_last = at + 1 == len(words)
        stop = len(text) if is_last else words[at + 1].start
        if text[word.end - 1 : stop] == word.form[-1] + " ":
            continue
        end = written_end(text, word)
        gap = text[end:stop] + " " * is_last
        following = "" if is_last else words[at + 1].form
        if stop < word.end or not _is_break(gap, text[end - 1], following, knows_scripts):
            breaks[at] = False
            continue
        is_greek = knows_scripts and has_greek_mark(gap, text, end)
        marks[at] = _mark(gap.translate(_GREEK) if is_greek else gap, knows_scripts)
        if text[end - 1] == "." and not keep(marks[at], "restored"):
            marks[at] = "." * bool(_NEW_SENTENCE.match(text, end)) + marks[at]
    return Marked(written, words, marks, breaks, normaliser)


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


@cache
def other_marks(knows_scripts: bool) -> dict[int, str]:
    """For `str.translate`: from other scripts' sentence marks to ASCII's."""
    pairs = ((own, mark) for mark, several in OWN_MARKS.items() for own in several)
    return {ord(own): mark for own, mark in pairs if knows_scripts or own in _FIRST_KNOWN}


def has_greek_mark(gap: str, text: str, place: int) -> bool:
    """Whether a gap has a `;` that asks a question, or a `·` that is a semicolon."""
    return (";" in gap or "·" in gap or "\u0387" in gap) and script_at(text, place) == "GREEK"


def is_unspaced(character: str, knows_scripts: bool = True) -> bool:
    """Whether a character is Chinese or Japanese, whose marks need no space after them."""
    if character.isascii() or not character.isalpha() or script_of(character) != "CJK":
        return False
    return knows_scripts or not unicodedata.name(character).startswith(("HALF", "IDEO"))


def split_gap(gap: str) -> tuple[str, str]:
    """What belongs to the word before, with the white space, and what opens the word after."""
    chunks = gap.rsplit(maxsplit=1)
    opening = chunks[-1] if chunks and chunks[-1] != gap and not gap[-1].isspace() else ""
    return gap[: len(gap) - len(opening)], opening


def _is_break(gap: str, before: str, following: str, knows_scripts: bool) -> bool:
    if following in _CLITICS and gap.strip() in ("'", "’") and not gap[-1].isspace():
        return False
    if any(map(str.isspace, gap)) or _UNSPACED_BREAK.search(gap):
        return True
    if is_unspaced(before, knows_scripts) or (knows_scripts and is_unspaced(following[:1])):
        return True
    return gap != gap.translate(other_marks(knows_scripts))


@lru_cache(maxsize=1 << 10)
def _mark(gap: str, knows_scripts: bool) -> str:
    own, opening = split_gap(_NOT_SPEECH.sub("", gap))
    own = _ELLIPSIS.sub("…", _DASH.sub("—", own.translate(other_marks(knows_scripts))))
    # A hyphen ends a broken-off word, and a dot can begin one: neither is a mark.
    kept = own.replace("-", "") + "".join(filter("([{\"'“‘«`".__contains__, opening))
    return "".join(sign for sign in kept if sign == "`" or unicodedata.category(sign)[0] == "P")
