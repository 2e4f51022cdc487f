"""From a config to training arrays and dev and test texts, through the cache."""

import functools
import json
import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from jaxtyping import Int

from jaxslu.batches.cache import cached
from jaxslu.config import Config
from jaxslu.data import Example
from jaxslu.data.reading import paused_gc
from jaxslu.data.vocabulary import Numbering
from jaxslu.errors import DataError, UserError
from jaxslu.punctuation.labels import MARKS, Labels, labels_of
from jaxslu.punctuation.mishearing import Mishearing
from jaxslu.punctuation.rows import fingerprint, load_splits
from jaxslu.text import Normaliser, keep, read_marked, transfer_marks

log = logging.getLogger(__name__)

Text = tuple[list[str], list[str]]  # Spoken words, and the mark after each.


class Corpus(NamedTuple):
    """The training texts end to end; then, if errors are wanted, all of them again as heard."""

    words: list[str]
    numbers: Int[np.ndarray, " words"]
    labels: Labels
    said: int  # Where the second half starts.
    dev: list[Example]
    test: list[Example]


def prepare(config: Config, with_errors: bool) -> Corpus:
    wer = config.asr.wer if with_errors else None
    key = [config.task, fingerprint(config.data), vars(config.data)]
    key += [config.punctuation.dev_words, wer]
    folder = cached(key, functools.partial(_write, config, wer))
    held = json.loads((folder / "held.json").read_text())
    dev, test = ([Example(*row) for row in held[name]] for name in ("dev", "test"))
    numbers, labels = (np.load(folder / f"{name}.npy") for name in ("numbers", "labels"))
    counts = np.bincount(labels[: held["said"]], minlength=len(MARKS))
    log.info(
        f"{held['said']:,} training words, with {counts[1]:,} commas, {counts[2]:,} periods and "
        f"{counts[3]:,} question marks; {len(dev):,} dev texts, {len(test):,} test."
    )
    return Corpus(held["words"], numbers, labels, held["said"], dev, test)


@paused_gc()
def _write(config: Config, wer: float | None, folder: Path) -> None:
    paths, normaliser = config.data, Normaliser(config.data.language)
    train, dev, test = load_splits(paths, config.punctuation.dev_words)
    said = [_read(row.text, normaliser) for row in train]
    if not any(any(marks) for _, marks in said):
        raise DataError(f"{paths.train}: found no commas, periods or question marks to learn from")
    if not any(any(_read(row.text, normaliser)[1]) for row in dev):
        raise UserError(
            "the dev text has no marks to choose a model by; set data.dev to one that has"
        )
    numbering = Numbering()
    halves = [said] if wer is None else [said, _heard(train, said, wer, normaliser)]
    numbers, labels = zip(*(_encode(half, numbering) for half in halves), strict=True)
    np.save(folder / "numbers.npy", np.concatenate(numbers))
    np.save(folder / "labels.npy", np.concatenate(labels))
    held = {"words": list(numbering), "said": len(numbers[0]), "dev": dev, "test": test}
    (folder / "held.json").write_text(json.dumps(held))


def _read(text: str, normaliser: Normaliser) -> Text:
    marked = read_marked(text, normaliser)
    return marked.forms, [mark and keep(mark, "restored") for mark in marked.marks]


def _heard(
    rows: list[Example], said: list[Text], wer: float, normaliser: Normaliser
) -> Iterator[Text]:
    """Each row's real hypothesis, or else a simulated one, with the transcript's marks."""
    lacking = [forms for row, (forms, _) in zip(rows, said, strict=True) if not row.asr]
    mishearing = Mishearing(lacking, wer, normaliser.language) if any(lacking) else None
    for row, (forms, marks) in zip(rows, said, strict=True):
        if row.asr:
            heard = normaliser.forms(row.asr[0])
            yield heard, transfer_marks(forms, marks, heard)
        elif mishearing:
            for span, heard in mishearing.spans(forms):
                yield heard, transfer_marks(forms[span], marks[span], heard)


def _encode(texts: Iterable[Text], numbering: Numbering) -> tuple[np.ndarray, Labels]:
    numbers, labels = [], []
    for forms, marks in texts:
        numbers.append(np.fromiter(map(numbering.__getitem__, forms), np.int32))
        labels.append(labels_of(marks))
    return np.concatenate(numbers), np.concatenate(labels)
