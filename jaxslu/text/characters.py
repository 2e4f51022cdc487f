"""Folds the many ways to type a character into one, and remembers where each came from."""

import unicodedata
from functools import cache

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

    def __missing__(self, code: int) -> str:
        folded = _fold_character(chr(code))
        if len(self) < _MOST_REMEMBERED:
            self[code] = folded
        return folded


def _fold_character(character: str) -> str:
    if character in _LOOKALIKES:
        return _LOOKALIKES[character]
    category = unicodedata.category(character)
    if category == "Cf" or "VARIATION SELECTOR" in unicodedata.name(character, ""):
        return ""  # Invisible: zero-width characters, soft hyphens, byte-order marks.
    if category == "Nd":
        return str(unicodedata.decimal(character))
    folded = unicodedata.normalize("NFKC", character).lower()
    return f" {folded} " if category == "No" else folded  # `1½` is not eleven halves.


@cache
def _table(language: str) -> _Folding:
    return _Folding({ord("I"): "ı"} if language in _DOTLESS_LANGUAGES else {})


def fold(text: str, language: str) -> str:
    """Lower case, with plain digits and apostrophes and nothing invisible."""
    if text.isascii() and language not in _DOTLESS_LANGUAGES:
        return text.lower()
    return text.translate(_table(language))


def origins(text: str, language: str) -> list[int]:
    """For each character of `fold(text, language)`, its index in `text`."""
    table = _table(language)
    return [index for index, character in enumerate(text) for _ in table[ord(character)]]
