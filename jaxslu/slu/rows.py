"""The utterances that a config or a path names: a user's own, or a built-in set's."""

from collections.abc import Container, Sequence
from pathlib import Path

from jaxslu.config import Config
from jaxslu.data import Example, public, reading
from jaxslu.data.corpus import Corpus
from jaxslu.data.split_names import SPLITS
from jaxslu.data.splits import Parts
from jaxslu.errors import UserError
from jaxslu.tasks import Reader
from jaxslu.text import Normaliser


class UtteranceReader(Reader[Example]):
    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self._library = public.Library(config.data.root, config.data.download, config.data.language)
        self._corpora: dict[str, Corpus] = {}

    def read(
        self, path: str, apart: Container[object]
    ) -> tuple[list[Example], Sequence[str | None]]:
        corpus = self._corpora[path] = reading.read_corpus(path, self._library, apart=apart)
        data, rows = self.config.data, corpus.examples
        # A user's own file beside a public set need not name its domain.
        is_own = data.name and not path.startswith(f"{data.name}:")
        if data.domain == "all" or (is_own and not any(row.domain for row in rows)):
            return rows, corpus.splits
        names = {data.domain, *public.DOMAINS[data.domain]}
        if kept := [at for at, row in enumerate(rows) if (row.domain or "").lower() in names]:
            return [rows[at] for at in kept], [corpus.splits[at] for at in kept]
        raise UserError(f"no row of {path} has the domain {data.domain!r}; set data.domain=all")

    def files(self, path: str) -> list[tuple[str, Path]]:
        return reading.files_of(path, self._library)

    def paths(self) -> dict[str, str]:
        data = self.config.data
        if data.name and data.name not in public.NAMES:
            raise UserError(f"data.name is {data.name!r}; choose from {', '.join(public.NAMES)}")
        if data.domain != "all" and data.domain not in public.DOMAINS:
            domains = ", ".join(public.DOMAINS)
            raise UserError(f"data.domain is {data.domain!r}; choose all, {domains}")
        if not data.name and not data.train:
            raise UserError("no training data: pass --config.data.train=PATH, or set data.name")
        paths = {}
        for split in SPLITS:
            path = str(getattr(data, split) or (f"{data.name}:{split}" if data.name else ""))
            if path.startswith(reading.TFDS) and data.features:
                name, _, options = path.partition(",")  # Its own options come last, and win.
                path = ",".join(filter(None, (name, data.features, options)))
            if path:
                paths[split] = path
        return paths

    def splits(self, normaliser: Normaliser) -> Parts[Example]:
        parts = super().splits(normaliser)
        learned = parts.train + parts.dev if parts.held_out else parts.train
        synonyms = self._corpora[self.paths()["train"]].learn_synonyms(learned)
        self._log_notes()
        return parts._replace(synonyms=synonyms)

    def scored(self, path: str) -> list[Example]:
        rows = super().scored(path)
        self._log_notes()
        return rows

    def _log_notes(self) -> None:
        """Only once the synonyms are learned, as those may add notes."""
        for path in list(self._corpora):
            self._corpora.pop(path).log_notes()
