"""The punctuated texts that a config or a path names."""

import itertools
import logging
import sys

from jaxslu.config import DataConfig
from jaxslu.data import Example, splits
from jaxslu.data.passages.files import passage_files, read_with_splits
from jaxslu.errors import UserError
from jaxslu.text import Normaliser, keep, read_marked

log = logging.getLogger(__name__)

_SENTENCE = 60  # Words that a cut may wait for the end of a sentence.


def load_splits(data: DataConfig, dev_words: int = sys.maxsize) -> splits.Parts[Example]:
    """Texts are few and long, so dev text is measured in words, and one text may be cut."""
    normaliser = Normaliser(data.language)

    def hold_out(rows: list[Example]) -> tuple[list[Example], list[Example]]:
        words = 0.0
        for row in rows:
            if words < dev_words:
                words += data.dev_share * len(normaliser.forms(row.text))
        dev, train = _take(rows, min(int(words), dev_words), normaliser)
        if not train:
            raise UserError("no dev text can be held out of so little; add texts, or set data.dev")
        log.info("No data.dev: held out the start of the training text.")
        return train, dev

    parts = splits.split_rows(splits.own_paths(data), read_with_splits, hold_out, normaliser)
    return parts._replace(dev=_take(parts.dev, dev_words, normaliser)[0])


def scored_rows(path: str) -> list[Example]:
    return splits.scored_rows(path, read_with_splits)


def fingerprint(data: DataConfig) -> str:
    return splits.fingerprint(data, splits.own_paths(data), passage_files)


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
