"""The documents that a config or a path names."""

import functools
from collections.abc import Container

from jaxslu.config import DataConfig
from jaxslu.data import splits
from jaxslu.data.documents.document import Document
from jaxslu.data.documents.files import document_files, read_documents
from jaxslu.data.holdout import hold_out
from jaxslu.errors import DataError
from jaxslu.text import Normaliser


def load_splits(data: DataConfig) -> splits.Parts[Document]:
    normaliser = Normaliser(data.language)
    hold = functools.partial(hold_out, share=data.dev_share, normaliser=normaliser)
    parts = splits.split_rows(splits.own_paths(data), _read, hold, normaliser)
    for name, documents in ("training", parts.train), ("dev", parts.dev):
        if not any(document.entities for document in documents):
            raise DataError(
                f'{documents[0].source}: no {name} document has "entities"; see docs/extraction.md'
            )
    return parts


def scored_rows(path: str) -> list[Document]:
    return splits.scored_rows(path, _read)


def fingerprint(data: DataConfig) -> str:
    return splits.fingerprint(data, splits.own_paths(data), document_files)


def _read(path: str, apart: Container[object]) -> tuple[list[Document], list[str | None]]:
    documents = read_documents(path, apart)
    return documents, [document.split for document in documents]
