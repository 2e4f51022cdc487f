"""The utterances that a config or a path names: a user's own, or a built-in set's."""

import functools
from collections.abc import Container
from typing import NamedTuple

from jaxslu.config import DataConfig
from jaxslu.data import Example, public, reading, splits
from jaxslu.data.corpus import Corpus, Synonyms
from jaxslu.data.holdout import hold_out
from jaxslu.data.split_names import SPLITS
from jaxslu.errors import UserError
from jaxslu.text import Normaliser


class Splits(NamedTuple):
    train: list[Example]
    dev: list[Example]
    test: list[Example]  # May be empty.
    synonyms: Synonyms  # From the training data alone.


def load_splits(data: DataConfig) -> Splits:
    paths, normaliser = _paths(data), Normaliser(data.language)
    corpora: dict[str, Corpus] = {}

    def read(path: str, apart: Container[object]) -> tuple[list[Example], list[str | None]]:
        corpus = corpora[path] = reading.read_corpus(path, _library(data), apart=apart)
        return _in_domain(corpus.examples, corpus.splits, data, path)

    hold = functools.partial(hold_out, share=data.dev_share, normaliser=normaliser)
    train, dev, test = splits.split_rows(paths, read, hold, normaliser)
    synonyms = corpora[paths["train"]].learn_synonyms(train)
    for corpus in corpora.values():
        reading.log_notes(corpus)
    return Splits(train, dev, test, synonyms)


def scored_rows(path: str) -> list[Example]:
    def read(path: str, apart: Container[object]) -> tuple[list[Example], list[str | None]]:
        corpus = reading.read_corpus(path, apart=apart)
        reading.log_notes(corpus)
        return corpus.examples, corpus.splits

    return splits.scored_rows(path, read)


def fingerprint(data: DataConfig) -> str:
    return splits.fingerprint(data, _paths(data), lambda p: reading.files_of(p, _library(data)))


def _library(data: DataConfig) -> public.Library:
    return public.Library(data.root, data.download, data.language)


def _paths(data: DataConfig) -> dict[str, str]:
    if data.name and data.name not in public.NAMES:
        raise UserError(f"data.name is {data.name!r}; choose from {', '.join(public.NAMES)}")
    if data.domain != "all" and data.domain not in public.DOMAINS:
        raise UserError(f"data.domain is {data.domain!r}; choose all, {', '.join(public.DOMAINS)}")
    if not data.name and not data.train:
        raise UserError("no training data: pass --config.data.train=PATH, or set data.name")
    paths = {}
    for split in SPLITS:
        path = str(getattr(data, split) or (f"{data.name}:{split}" if data.name else ""))
        if path.startswith(reading.TFDS) and data.features:
            name, _, options = path.partition(",")  # The path's own options come last, and win.
            path = ",".join(filter(None, (name, data.features, options)))
        if path:
            paths[split] = path
    return paths


def _in_domain(
    examples: list[Example], marks: list[str | None], data: DataConfig, path: str
) -> tuple[list[Example], list[str | None]]:
    # A user's own file beside a public set need not name its domain.
    is_own = data.name and not path.startswith(f"{data.name}:")
    if data.domain == "all" or (is_own and not any(example.domain for example in examples)):
        return examples, marks
    names = {data.domain, *public.DOMAINS[data.domain]}
    if kept := [at for at, e in enumerate(examples) if (e.domain or "").lower() in names]:
        return [examples[at] for at in kept], [marks[at] for at in kept]
    raise UserError(f"no row of {path} has the domain {data.domain!r}; set data.domain=all")
