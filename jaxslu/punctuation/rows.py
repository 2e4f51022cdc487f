"""The punctuated texts that a config or a path names."""

import itertools
import logging
from collections.abc import Container
from pathlib import Path

from jaxslu.data import Example
from jaxslu.data.passages.files import holds_punctuation, is_text_file, read_texts
from jaxslu.data.split_names import listed
from jaxslu.data.splits import Parts
from jaxslu.errors import UserError
from jaxslu.tasks import Reader
from jaxslu.text import Normaliser, keep, read_marked

log = logging.getLogger(__name__)

_SENTENCE = 60  # Words that a cut may wait for the end of a sentence.


class TextReader(Reader[Example]):
    """Texts are few and long, so dev text is measured in words, and one text may be cut."""

    def read(self, path: str, apart: Container[object]) -> tuple[list[Example], list[str | None]]:
        corpus = read_texts(path, apart)
        return corpus.examples, corpus.splits

    def files(self, path: str) -> list[tuple[str, Path]]:
        return listed(path, is_text_file)

    def claims(self, path: str) -> bool:
        return holds_punctuation(path)

    def hold_out(
        self, rows: list[Example], normaliser: Normaliser
    ) -> tuple[list[Example], list[Example]]:
        words, most = 0.0, self.config.punctuation.dev_words
        for row in rows:
            if words < most:
                words += self.config.data.dev_share * len(normaliser.forms(row.text))
        dev, train = _take(rows, min(int(words), most), normaliser)
        if not train:
            raise UserError("no dev text can be held out of so little; add texts, or set data.dev")
        log.info("No data.dev: held out the start of the training text.")
        return train, dev

    def splits(self, normaliser: Normaliser) -> Parts[Example]:
        parts = super().splits(normaliser)
        dev, _ = _take(parts.dev, self.config.punctuation.dev_words, normaliser)
        return parts._replace(dev=dev)


def _take(
    rows: list[Example], words: int, normaliser: Normaliser
) -> tuple[list[Example], list[Example]]:
    """The first so many words, and the others. No group is cut, nor a text with a hypothesis."""
    by_group: dict[str, list[Example]] = {}
    for row in rows:
        by_group.setdefault(row.group or row.text, []).append(row)
    groups = list(by_group.values())
    for at, (row, *others) in enumerate(groups):
        size = sum(len(normaliser.forms(own.text)) for own in groups[at])
        if size > words:
            whole = others or row.asr or row.group
            if not whole and (cut := _cut(row.text, words, normaliser)):
                groups[at] = [row._replace(text=row.text[:cut])]
                groups.insert(at + 1, [row._replace(text=row.text[cut:])] * (cut < len(row.text)))
                at += 1
            at = max(at, 1)
            return [*itertools.chain(*groups[:at])], [*itertools.chain(*groups[at:])]
        words -= size
    return rows, []


def _cut(text: str, words: int, normaliser: Normaliser) -> int:
    """Where the text goes on after so many words: after the end of a sentence, if one is near."""
    marked = read_marked(text, normaliser)
    near = enumerate(marked.marks[words : words + _SENTENCE], words + 1)
    following = next((at for at, mark in near if keep(mark, "period")), words)
    return marked.words[following].start if following < len(marked.words) else len(text)
