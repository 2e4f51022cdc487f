"""The documents that a config or a path names."""

from collections.abc import Container
from pathlib import Path

from jaxslu.data.documents.document import Document
from jaxslu.data.documents.files import document_files, holds_documents, read_collection
from jaxslu.tasks import Reader


class DocumentReader(Reader[Document]):
    def read(self, path: str, apart: Container[object]) -> tuple[list[Document], list[str | None]]:
        (found := read_collection(path, apart)).log_notes()
        return found.examples, found.splits

    def files(self, path: str) -> list[tuple[str, Path]]:
        return document_files(path)

    def claims(self, path: str) -> bool:
        return holds_documents(path)
