"""One spoken form for transcripts and for the output of any recogniser."""

import dataclasses
import re
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import Any

from jaxslu.errors import UserError
from jaxslu.text import characters, fitting, notes, rules, scripts
from jaxslu.text.spans import Word

_is_plain = re.compile("[a-z ]*").fullmatch
_LONGEST_CACHED = 24
_cached = lru_cache(maxsize=1 << 15)(rules.read)
_new = tuple.__new__  # Builds a Word in half the time that its constructor takes.


@dataclasses.dataclass(frozen=True)
class Normaliser:
    """Turns text into the words that were said. See docs/spoken-form.md.

    >>> Normaliser().forms("Set it to 7:30 PM.")
    ['set', 'it', 'to', 'seven', 'thirty', 'pm']
    """

    language: str = "en"  # Any language tag; only its language is kept (`de-DE` becomes `de`).
    version: int = rules.VERSION
    # What a model learned from its training text: see `fitting`, and `scripts` for the last.
    literals: tuple[str, ...] = ()
    joins: tuple[str, ...] = ()
    marks: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "language", _language_of(self.language))
        if self.version not in rules.VERSIONS:
            raise UserError(
                f"version {self.version} of the spoken-form rules is needed, and this jaxslu has "
                f"versions 1 to {rules.VERSION}; upgrade jaxslu"
            )

    @property
    def traits(self) -> rules.Version:
        return rules.VERSIONS[self.version]

    def forms(self, text: str) -> list[str]:
        """The forms of `words(text)`, without the cost of their offsets."""
        if self._fitted:
            return [word[0] for word in self.words(text)]
        lower = rules.VERSIONS[self.version].lower
        folded = characters.fold(text, self.language, lower)
        if _is_plain(folded) and rules.IRREGULAR.isdisjoint(forms := folded.split()):
            return forms
        if (said := self.without_notes(text)) is not text:
            folded = characters.fold(said, self.language, lower)
        english, version = self.language == "en", self.version
        phrases = rules.PHRASE.findall(folded)
        return [word[0] for phrase in phrases for word in _read(phrase, english, version)]

    def words(self, text: str) -> list[Word]:
        """Spoken words, with offsets into `text` that never decrease."""
        lower = rules.VERSIONS[self.version].lower
        folded = characters.fold(text, self.language, lower)
        words = []
        if _is_plain(folded) and rules.IRREGULAR.isdisjoint(forms := folded.split(" ")):
            start = 0
            for form in forms:
                end = start + len(form)
                if form:
                    words.append(_new(Word, (form, start, end)))
                start = end + 1
        else:
            if (said := self.without_notes(text)) is not text:
                text, folded = said, characters.fold(said, self.language, lower)
            english, version = self.language == "en", self.version
            for phrase in rules.PHRASE.finditer(folded):
                shift = phrase.start()
                for form, start, end in _read(phrase[0], english, version):
                    words.append(_new(Word, (form, start + shift, end + shift)))
        if not (text.isascii() or (len(folded) == len(text) and folded == lower(text))):
            origin = characters.origins(text, self.language, lower)  # Folding moved something.
            words = [
                _new(Word, (form, origin[start], origin[end - 1] + 1)) for form, start, end in words
            ]
        return self._fitted(text, words) if self._fitted else words

    def cased(self, text: str) -> list[str]:
        """`forms(text)`, each in the case that it was written in.

        >>> Normaliser().cased("Play AC/DC on T.V. at 7")
        ['Play', 'AC', 'DC', 'on', 'TV', 'at', 'seven']
        """
        return [characters.in_case_of(text[a:b], form) for form, a, b in self.words(text)]

    def without_notes(self, text: str) -> str:
        """`text` with spaces in place of notes such as `[Music]`, so that offsets hold."""
        return notes.blank(text, self.literals) if self.traits.drops_notes else text

    def says_nothing(self, words: list[Word]) -> bool:
        """Whether there is no word, or none that the recogniser made out."""
        if not words or words[0][0] != rules.UNKNOWN:
            return not words
        return self.traits.drops_notes and all(word.form == rules.UNKNOWN for word in words)

    def fitted(self, rows: Iterable[Any]) -> "Normaliser":
        """This one, but with a word of its own for each slot of these `Example`s."""
        literals, joins = fitting.learn(rows, self.words)
        return dataclasses.replace(
            self,
            literals=tuple(sorted({*self.literals, *literals})),
            joins=tuple(sorted({*self.joins, *joins})),
        )

    def with_marks_of(self, texts: Iterable[str]) -> "Normaliser":
        """This one, but writing commas, periods and question marks as these texts do."""
        if not self.traits.knows_scripts:
            return self
        marks = dict(entry.split() for entry in self.marks) | scripts.learn(texts)
        return dataclasses.replace(self, marks=tuple(map(" ".join, sorted(marks.items()))))

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in dataclasses.asdict(self).items() if value}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Normaliser":
        learned = (tuple(stored.get(name, ())) for name in ("literals", "joins", "marks"))
        return cls(stored["language"], stored["version"], *learned)

    @cached_property
    def _fitted(self) -> fitting.Fitted | None:
        if not self.literals and not self.joins:
            return None
        plain = Normaliser(self.language, self.version)
        return fitting.Fitted(self.literals, self.joins, plain.words)


def _read(phrase: str, english: bool, version: int) -> tuple[tuple[str, int, int], ...]:
    return (_cached if len(phrase) <= _LONGEST_CACHED else rules.read)(phrase, english, version)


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
