"""The documents that a config or a path names."""

from collections.abc import Container
from pathlib import Path

from jaxslu.data.documents.document import Document
from jaxslu.data.documents.files import document_files, holds_documents, read_documents
from jaxslu.tasks import Reader


class DocumentReader(Reader[Document]):
    def read(self, path: str, apart: Container[object]) -> tuple[list[Document], list[str | None]]:
        documents = read_documents(path, apart)
        return documents, [document.split for document in documents]

    def files(self, path: str) -> list[tuple[str, Path]]:
        return document_files(path)

    def claims(self, path: str) -> bool:
        return holds_documents(path)
