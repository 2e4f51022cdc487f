"""Reads phrasings.txt and values.txt, and expands one phrasing into an utterance."""

import random
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from jaxslu.data.example import Slot

_FOLDER = Path(__file__).parent
# An innermost choice, an innermost option, or a reference to a section.
_CHOICE = re.compile(r"\(([^()\[\]]*)\)|\[([^()\[\]]*)\]|(<\w+>)")
_SLOT = re.compile(r"\{(\w+)(!?)\}")


class Grammar(NamedTuple):
    phrasings: dict[str, list[str]]  # By intent.
    weights: dict[str, int]  # By intent.
    parts: dict[str, list[str]]  # By "<name>".
    values: dict[str, list[str]]  # By slot type.


def read_grammar() -> Grammar:
    grammar = Grammar({}, {}, {}, {})
    for heading, lines in _sections("phrasings.txt").items():
        if heading.startswith("<"):
            grammar.parts[heading] = lines
        else:
            intent, weight = heading.split()
            grammar.phrasings[intent], grammar.weights[intent] = lines, int(weight)
    for slot_type, lines in _sections("values.txt").items():
        grammar.values[slot_type] = ", ".join(lines).split(", ")
    return grammar


def _sections(name: str) -> dict[str, list[str]]:
    _, *sections = (_FOLDER / name).read_text(encoding="utf-8").split("\n== ")
    return {lines[0]: lines[1:] for lines in (part.strip().splitlines() for part in sections)}


def expand(phrasing: str, parts: dict[str, list[str]], rng: random.Random) -> list[str]:
    """Makes every choice in `phrasing`, which leaves words and `{slot}` marks."""

    def choose(match: re.Match[str]) -> str:
        choice, option, part = match.groups()
        if part:
            return rng.choice(parts[part])
        if option and rng.random() < 0.65:
            return ""
        return rng.choice((choice or option).split("|"))

    changes = 1
    while changes:
        phrasing, changes = _CHOICE.subn(choose, phrasing)
    return phrasing.split()


def fill(pattern: list[str], draw: Callable[[str, bool], str]) -> tuple[str, tuple[Slot, ...]]:
    """Replaces each mark with `draw(slot type, whether the value must be a familiar one)`."""
    text, slots = "", []
    for piece in pattern:
        if mark := _SLOT.fullmatch(piece):
            piece = draw(mark[1], bool(mark[2]))
            slots.append(Slot(len(text), len(text) + len(piece), mark[1]))
        text += piece + " "
    return text.rstrip(), tuple(slots)
