"""Folds the many ways to type a character into one, and remembers where each came from."""

import unicodedata
from collections.abc import Callable
from functools import cache

# Each script's sentence marks, by the ASCII mark that does their work.
OWN_MARKS = {
    ",": "，、､،՝፣၊",
    ".": "。｡．।॥۔։።។။།",
    "?": "？؟\u037e፧",
    "!": "！",
    ";": "；؛፤",
    ":": "：",
}
SENTENCE_MARKS = "".join([*OWN_MARKS, *OWN_MARKS.values(), "…"])
BRACKETS = ("()", "[]", "{}", "（）", "【】")

_LOOKALIKES = {
    **dict.fromkeys("’‘‛ʼ´′＇", "'"),
    **dict.fromkeys("‐‑−", "-"),
    **dict.fromkeys("™℠®©", " "),
    "İ": "i",
    "º": "°",
}
_DOTLESS_LANGUAGES = ("tr", "az")
_MOST_REMEMBERED = 1 << 16


class _Folding(dict[int, str]):
    """A table for `str.translate` that fills itself."""

    lower: Callable[[str], str]

    def __missing__(self, code: int) -> str:
        folded = _fold_character(chr(code), self.lower)
        if len(self) < _MOST_REMEMBERED:
            self[code] = folded
        return folded


def _fold_character(character: str, lower: Callable[[str], str]) -> str:
    if character in _LOOKALIKES:
        return _LOOKALIKES[character]
    category = unicodedata.category(character)
    if category == "Cf" or "VARIATION SELECTOR" in unicodedata.name(character, ""):
        return ""  # Invisible: zero-width characters, soft hyphens, byte-order marks.
    if category == "Nd":
        return str(unicodedata.decimal(character))
    folded = lower(unicodedata.normalize("NFKC", character))
    return f" {folded} " if category == "No" else folded  # `1½` is not eleven halves.


@cache
def _table(language: str, lower: Callable[[str], str]) -> _Folding:
    table = _Folding({ord("I"): "ı"} if language in _DOTLESS_LANGUAGES else {})
    table.lower = lower
    return table


def fold(text: str, language: str, lower: Callable[[str], str]) -> str:
    """Lower case, with plain digits and apostrophes and nothing invisible."""
    if text.isascii() and language not in _DOTLESS_LANGUAGES:
        return text.lower()
    return text.translate(_table(language, lower))


def origins(text: str, language: str, lower: Callable[[str], str]) -> list[int]:
    """For each character of the folded text, its index in `text`."""
    table = _table(language, lower)
    return [index for index, character in enumerate(text) for _ in table[ord(character)]]


def in_case_of(written: str, form: str) -> str:
    """`form` with the capitals of `written`, if that spells it: `TV` for `T.V.`, not for `7`."""
    if written.casefold() == form.casefold():
        return written
    letters = [sign for sign in unicodedata.normalize("NFC", written) if sign.isalpha()]
    if len(letters) != len(form):
        return form.capitalize() if written[:1].isupper() else form
    return "".join(b.upper() if a.isupper() else b for a, b in zip(letters, form, strict=True))
