"""One spoken form for transcripts and for the output of any recogniser."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from jaxslu.errors import UserError
from jaxslu.text import characters, rules

_is_plain = re.compile("[a-z ]*").fullmatch
_LONGEST_CACHED = 24
_new = tuple.__new__  # Builds a Word in half the time that its constructor takes.


class Word(NamedTuple):
    """`text[start:end]` is said as `form`. The words of one numeral share its offsets."""

    form: str
    start: int
    end: int


@dataclass(frozen=True)
class Normaliser:
    """Turns text into the words that were said. See docs/spoken-form.md.

    >>> Normaliser().forms("Set it to 7:30 PM.")
    ['set', 'it', 'to', 'seven', 'thirty', 'pm']
    """

    language: str = "en"  # Any language tag; only its language is kept (`de-DE` becomes `de`).

    def __post_init__(self) -> None:
        object.__setattr__(self, "language", _language_of(self.language))

    def forms(self, text: str) -> list[str]:
        """The forms of `words(text)`, without the cost of their offsets."""
        folded = characters.fold(text, self.language)
        if _is_plain(folded) and rules.IRREGULAR.isdisjoint(forms := folded.split()):
            return forms
        english = self.language == "en"
        return [
            word[0] for phrase in rules.PHRASE.findall(folded) for word in _read(phrase, english)
        ]

    def words(self, text: str) -> list[Word]:
        """Spoken words, with offsets into `text` that never decrease."""
        folded = characters.fold(text, self.language)
        words = []
        if _is_plain(folded) and rules.IRREGULAR.isdisjoint(forms := folded.split(" ")):
            start = 0
            for form in forms:
                end = start + len(form)
                if form:
                    words.append(_new(Word, (form, start, end)))
                start = end + 1
        else:
            english = self.language == "en"
            for phrase in rules.PHRASE.finditer(folded):
                shift = phrase.start()
                for form, start, end in _read(phrase[0], english):
                    words.append(_new(Word, (form, start + shift, end + shift)))
        if text.isascii() or (len(folded) == len(text) and folded == text.lower()):
            return words  # Folding moved nothing.
        origin = characters.origins(text, self.language)
        return [
            _new(Word, (form, origin[start], origin[end - 1] + 1)) for form, start, end in words
        ]

    def to_json(self) -> dict[str, Any]:
        return {"language": self.language, "version": rules.VERSION}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Normaliser":
        if stored.get("version") != rules.VERSION:
            raise UserError(
                f"The model was trained with version {stored.get('version')} of the spoken-form "
                f"rules, and this jaxslu has version {rules.VERSION}. "
                "Use the jaxslu that trained it, or train it again."
            )
        return cls(stored["language"])


def _read(phrase: str, english: bool) -> tuple[tuple[str, int, int], ...]:
    read = _read_cached if len(phrase) <= _LONGEST_CACHED else _read_cached.__wrapped__
    return read(phrase, english)


@lru_cache(maxsize=1 << 15)
def _read_cached(phrase: str, english: bool) -> tuple[tuple[str, int, int], ...]:
    return tuple(rules.read(phrase, english))


def _language_of(tag: str) -> str:
    if tag == "en":
        return tag
    import langcodes

    typed = str(tag).strip()
    language = langcodes.tag_is_valid(typed) and langcodes.Language.get(typed).language
    if language and language.isalpha():  # Not a private tag such as `x-foo`.
        return language
    raise UserError(
        f"{tag!r} is not a language tag. Set data.language to one such as en, de or zh-CN."
    )
