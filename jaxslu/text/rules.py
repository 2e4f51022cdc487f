"""The rules that turn folded text into spoken words.

At each position the first rule that matches is read; what no rule matches is punctuation.
Saved models depend on the result, so a change to it, here or in the modules that `normaliser`
calls, needs a new entry in `VERSIONS`.
"""

import re
import unicodedata
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from jaxslu.text import numerals

UNKNOWN = "<unk>"

_MONTHS = {
    name: month
    for month in (
        *("january", "february", "march", "april", "may", "june", "july", "august"),
        *("september", "october", "november", "december"),
    )
    for name in (month, month[:3])
} | {"sept": "september"}
_SYMBOLS = {
    **{"&": "and", "%": "percent", "@": "at", "°": "degrees"},
    **{"+": "plus", "×": "times", "÷": "divided by", "=": "equals"},
    **{sign: names[1] for sign, names in numerals.CURRENCIES.items()},
}
_RESPELLINGS = {"ok": "okay", "mr": "mister", "vs": "versus"}
# Contractions typed without their apostrophe, unless that makes another word (`its`, `well`).
_CONTRACTIONS = {
    written.replace("'", ""): written.index("'")
    for written in (
        *("i'm", "i've", "you're", "you've", "they're", "what's", "that's", "where's", "there's"),
        *("who's", "how's", "don't", "doesn't", "didn't", "can't", "couldn't", "won't", "isn't"),
        *("wouldn't", "shouldn't", "aren't", "wasn't", "haven't", "hasn't", "o'clock"),
    )
}
_ACCENTS = dict.fromkeys(range(0x300, 0x370)) | str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "ß": "ss"}
)
_DOTTED_I = re.compile("[iı]\u0307|ı(?=[\u0300-\u036f])")  # A decomposed İ or Î, once folded.

_UNSPACED = r"[[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Line_Break=SA}]&&[\p{L}\p{Nl}]--ʼ]"
_LETTER = rf"[[\p{{L}}\p{{Nl}}\ufffd]--{_UNSPACED}]"
_MARKS = r"\p{M}{0,30}+"  # Unicode's stream-safe limit: sorting more takes quadratic time.
_LETTERS = rf"(?:{_LETTER}++{_MARKS})++"
_END = rf"(?![{_LETTER}\p{{M}}])"
_WHOLE = r"(?:[1-9][0-9]{0,2}(?:,[0-9]{3}){1,4}(?![0-9])|[0-9]++)"
_DECIMAL = rf"(?:{_WHOLE}(?:\.[0-9]++)?|(?<![\w.])\.[0-9]++)"
_MERIDIEM = rf"[ap]\.?\s*+m{_END}"
_SCALE = "thousand|million|billion|trillion"
_SHORT_SCALES = {
    **{"k": "thousand", "m": "million", "b": "billion", "t": "trillion"},
    **dict.fromkeys(("mm", "mn", "mil", "mln"), "million"),
    **{"bn": "billion", "bln": "billion", "tn": "trillion", "trn": "trillion"},
}
_LONGER_SCALE = "|".join(name for name in _SHORT_SCALES if len(name) > 1)
_MINUS = r"(?<![^\s(])-"

# Tokens between white space are read one by one, so that readings can be cached. These are the
# tokens that a rule may read together with the one before.
_CONTINUES = (
    rf">|[.(]?[0-9]|(?:[ap]m|[b-hj-z]|unk|{_LONGER_SCALE})(?![a-z])|[ai]\.|a\s+m|{_SCALE}"
    r"|[-–]\s+[0-9]"
)
PHRASE = re.compile(rf"\S+(?:\s+(?={_CONTINUES})\S+)*")
# Lower-case ASCII words that may not be their own spoken form.
IRREGULAR = frozenset({*"bcdefghjklmnopqrstuvwxyz", *_RESPELLINGS, *_CONTRACTIONS})

# A match gives (spoken words, start, end) for each of its parts.
_Reader = Callable[[Any], list[tuple[str, int, int]]]
_Rule = tuple[str, _Reader]


def _as(say: Callable[[Any], str]) -> _Reader:
    return lambda match: [(say(match), match.start(), match.end())]


def _letters_only(match: Any) -> str:
    return "".join(filter(str.isalpha, match[0]))


def _composed(match: Any) -> str:
    word = unicodedata.normalize("NFC", _DOTTED_I.sub("i", match[0]))
    return word[:-1] + "ς" if word.endswith("σ") else word  # Capital sigma has no final form.


def _english_word(match: Any) -> list[tuple[str, int, int]]:
    word = match[0]
    start, end = match.span()
    if cut := _CONTRACTIONS.get(word):
        return [(word[:cut], start, start + cut), (word[cut:], start + cut, end)]
    if not word.isascii():
        bare = unicodedata.normalize("NFD", _composed(match)).translate(_ACCENTS)
        word = unicodedata.normalize("NFC", bare)
    return [(_RESPELLINGS.get(word, word), start, end)]


def _date(match: Any) -> list[tuple[str, int, int]]:
    return [
        (_MONTHS[match["month"]], match.start("month"), match.end("month")),
        (numerals.ordinal(match["day"]), match.start("day"), match.end()),
    ]


def _time(match: Any) -> str:
    on_the_hour = "" if match["half"] else "o clock" if int(match["hour"]) <= 12 else "hundred"
    return numerals.clock(match["hour"], match["minute"], match["second"], on_the_hour=on_the_hour)


def _telephone(say: Callable[[str], str]) -> _Reader:
    """Each group of digits has its own offsets, so that a slot can be the area code alone."""
    return lambda match: [
        (say(group[0]), *group.span())
        for group in re.compile(r"\+|[0-9]+").finditer(match.string, *match.span())
    ]


def _short_money(match: Any) -> str:
    scale = match["short"].strip()
    return numerals.money(match["unit"], match["sum"], _SHORT_SCALES.get(scale, scale))


_GAP = r"(?:\s?[-–./]\s?|\s)"
_TELEPHONE = (
    # With a country code or a leading zero, in groups of any size. A date is none.
    r"(?=[0-9+])(?<![0-9a-z]|[0-9][.,])"
    r"(?:(?:\+(?=[1-9])|(?=0[0-9])(?![0-9]{2}[-./][0-9]{2}[-./][0-9]{2}(?![-./][0-9])))"
    rf"[0-9](?:(?:\)?{_GAP}?\(?)[0-9]){{8,14}}"
    # North American, with an area code or without. `500-1000` is a range.
    rf"|(?:1{_GAP}?\(?)?[0-9]{{3}}(?:\){_GAP}?|{_GAP})[0-9]{{3}}{_GAP}?[0-9]{{4}}"
    r"|[2-9][0-9]{2}(?:[-–](?<!0.)|[-–](?![0-9]{3}0)|\s(?!19|20|[0-9]{2}00))[0-9]{4}"
    r"|[0-9]{4,12}[1-9][0-9]*+(?<=[0-9]{7})"
    r")(?![0-9]|[:.,][0-9]|st|nd|rd|th)"
)
_UNHEARD = (r"<\s*+unk\s*+>|@@unknown@@|\[unk\]", _as(lambda _: UNKNOWN))
_INITIALS = (
    rf"(?<!')[a-z](?:(?:\.[a-z]{_END})++\.?|\.(?:\s++(?![ap]\.\s*+m\b)[a-z]\.(?![a-z]))++)",
    _as(_letters_only),
)
# One character of a script without spaces, a flag, or a symbol such as an emoji.
_SINGLES = (
    rf"{_UNSPACED}{_MARKS}|\p{{Regional_Indicator}}{{2}}"
    rf"|[\p{{So}}\p{{Sc}}%&@+=×÷]\p{{Emoji_Modifier}}?{_MARKS}",
    _as(_composed),
)
_ENGLISH: list[_Rule] = [
    _UNHEARD,
    (rf"(?<!')[ap](?:\.\s*+m{_END}\.?|\s++m{_END})", _as(_letters_only)),
    _INITIALS,
    # Letters said one by one, except those that are also words or clitics: `a`, `i`, `'s`.
    (rf"(?<!')[b-hj-rt-z](?:(?:\s++|-)(?!{_MERIDIEM})[b-hj-z](?![\w']))++", _as(_letters_only)),
    (r"[a-z]++\s++n(?='t\b)", _as(_letters_only)),
    (
        rf"(?P<month>{'|'.join(_MONTHS)})\.?\s++(?P<day>3[01]|[12][0-9]|0?[1-9])"
        rf"(?:st|nd|rd|th)?(?!\w|[:.,][0-9]|\s*+{_MERIDIEM})",
        _date,
    ),
    (_LETTERS, _english_word),
    (
        r"(?P<hour>2[0-4]|[01]?[0-9])"
        rf"(?::|\.?(?=[0-9]{{2}}\s*+{_MERIDIEM}))(?P<minute>[0-5][0-9])"
        rf"(?::(?P<second>[0-5][0-9]))?(?![0-9])(?=(?P<half>\s*+{_MERIDIEM})?)",
        _as(_time),
    ),
    (
        rf"(?P<sign>[{''.join(numerals.CURRENCIES)}])\s*+(?P<amount>{_DECIMAL})"
        rf"(?:\s++(?P<scale>{_SCALE}){_END})?",
        _as(lambda match: numerals.money(match["sign"], match["amount"], match["scale"])),
    ),
    (rf"(?P<rank>{_WHOLE})(?:st|nd|rd|th){_END}", _as(lambda m: numerals.ordinal(m["rank"]))),
    (rf"(?P<decade>[0-9]{{1,3}}0)'?s{_END}", _as(lambda m: numerals.plural(m["decade"]))),
    (r"[0-9]{3}-[0-9]{3}-[0-9]{4}(?![0-9])", _as(lambda m: numerals.one_by_one(m[0]))),
    (_DECIMAL, _as(lambda match: numerals.number(match[0]))),
    (rf"{_MINUS}(?=[$€£]?[0-9])", _as(lambda _: "minus")),
    (r"(?<=[0-9])\.(?=[0-9])", _as(lambda _: "point")),
    (r"#(?=[0-9])", _as(lambda _: "number")),
    (f"[{''.join(_SYMBOLS)}]", _as(lambda match: _SYMBOLS[match[0]])),
    _SINGLES,
]
_OTHER: list[_Rule] = [
    _UNHEARD,
    _INITIALS,
    (rf"{_LETTERS}|(?:{_MINUS})?[0-9]++", _as(_composed)),
    _SINGLES,
]


class Version(NamedTuple):
    """All that differs between versions of the rules."""

    english: list[_Rule]  # Tried before the rules that every version has.
    other: list[_Rule]
    lower: Callable[[str], str]
    drops_notes: bool  # See `notes`.
    knows_scripts: bool  # Whether marks are read and written as each script has them.


_MARKERS: list[_Rule] = [
    (r"\[inaudible\]|<spoken_noise>", _as(lambda _: UNKNOWN)),
    (r"</?s>|[<\[](?:sil|silence|eps|noise|laughter|blank_audio)[>\]]", _as(lambda _: "")),
]
_STAR = r"(?<![^\s(])\*(?![\p{L}*])|(?<=\b\p{L})\*(?![\w*])"
_ENGLISH_SIGNS: list[_Rule] = [
    (_TELEPHONE, _telephone(lambda digits: numerals.one_by_one(digits) or "plus")),
    (
        rf"(?P<unit>[{''.join(numerals.CURRENCIES)}])\s*+(?P<sum>{_DECIMAL})"
        rf"(?P<short>[kmbt]|{_SCALE}|\s*+(?:{_LONGER_SCALE})){_END}",
        _as(_short_money),
    ),
    (rf"(?<=[0-9])[bmt]n{_END}", _as(lambda match: _SHORT_SCALES[match[0]])),
    (r"(?<=\b[a-gj])#|♯", _as(lambda _: "sharp")),
    ("♭", _as(lambda _: "flat")),
    (r"(?<!#)#(?![0-9#])", _as(lambda _: "hash")),
    (_STAR, _as(lambda _: "star")),
]
_OTHER_SIGNS: list[_Rule] = [
    (_TELEPHONE, _telephone(" ".join)),
    (r"(?<!#)#(?!#)|♯", _as(lambda _: "#")),
    (_STAR, _as(lambda _: "*")),
]
VERSIONS = {
    1: Version(_MARKERS, _MARKERS, str.lower, drops_notes=False, knows_scripts=False),
    2: Version(_ENGLISH_SIGNS, _OTHER_SIGNS, str.casefold, drops_notes=True, knows_scripts=True),
}
VERSION = max(VERSIONS)


@cache
def _scanner(english: bool, version: int) -> tuple[Any, dict[str, _Reader]]:
    import regex  # Unlike `re`, it knows scripts and combining marks. Plain text never needs it.

    own = VERSIONS[version]
    ordered = own.english + _ENGLISH if english else own.other + _OTHER
    rules = {f"rule{i}": rule for i, rule in enumerate(ordered)}
    pattern = "|".join(f"(?P<{name}>{rule[0]})" for name, rule in rules.items())
    return regex.compile(pattern, regex.VERSION1), {name: rule[1] for name, rule in rules.items()}


def read(folded: str, english: bool, version: int) -> tuple[tuple[str, int, int], ...]:
    """Each spoken word of `folded`, with its start and end."""
    pattern, readers = _scanner(english, version)
    parts = (part for match in pattern.finditer(folded) for part in readers[match.lastgroup](match))
    return tuple((form, start, end) for said, start, end in parts for form in said.split())
