"""How each script writes a comma, a period and a question mark."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache

from jaxslu.text.characters import OWN_MARKS

_ASCII = ",.?"
_USUAL = {
    **{"CJK": "，。？", "ARABIC": "،.؟", "GREEK": ",.;", "ARMENIAN": ",։?", "ETHIOPIC": "፣።?"},
    **dict.fromkeys(("DEVANAGARI", "BENGALI", "GURMUKHI"), ",।?"),
}
_KINDS = {own: mark for mark in _ASCII for own in mark + OWN_MARKS[mark]}
_MARK = re.compile(f"[;{''.join(_KINDS)}](?!(?<=[.,])[0-9A-Za-z])")  # Not that of `3.5`.
_NOT_LATIN = re.compile(r"[^\W\d\0-\u02ff\u1e00-\u1eff]")
_REACH = 40  # Characters. A name such as `X5` is part of the Chinese sentence round it.


@lru_cache(maxsize=1 << 14)
def script_of(letter: str) -> str:
    """The first word of a letter's Unicode name. Chinese and Japanese are one script here."""
    name = unicodedata.name(letter, "?").removeprefix("HALFWIDTH ").split()[0]
    return "CJK" if name.startswith(("HIRA", "KATA", "IDEOGRAPHIC")) else name


def script_at(text: str, place: int) -> str:
    """The script of the sentence that has a mark at `place`."""
    if text.isascii():
        return "LATIN"
    found = _NOT_LATIN.search(text[max(place - _REACH, 0) : place][::-1] + text[place : place + 2])
    return script_of(found[0]) if found else "LATIN"


def learn(texts: Iterable[str]) -> dict[str, str]:
    """Each script's commonest comma, period and question mark in these texts."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for text in texts:
        for match in _MARK.finditer(text):
            counts[script_at(text, match.start())][match[0]] += 1
    learned = {}
    for script, seen in counts.items():
        kinds = _KINDS | {";": "?" if script == "GREEK" else ""}
        own = {kinds[mark]: mark for mark, _ in reversed(seen.most_common())}
        usual = _USUAL.get(script, _ASCII)
        others = usual if own.get(".", usual[1]) == usual[1] else _ASCII
        learned[script] = "".join(map(own.get, _ASCII, others))
    return learned


def spell(mark: str, text: str, place: int, learned: Iterable[str]) -> str:
    """`,`, `.` or `?` as it is written at `place`. `learned` has entries such as `CJK ，。？`."""
    script = script_at(text, place)
    own = next((entry[-3:] for entry in learned if entry[:-4] == script), None)
    # A script that training never showed must end the word: `π r squared` is not Greek.
    beside = {*map(script_of, text[max(place - 2, 0) : place + (script == "CJK")])}
    if not own and (script in beside if script == "CJK" else beside == {script}):
        own = _USUAL.get(script)
    return (own or _ASCII)[_ASCII.index(mark)]
