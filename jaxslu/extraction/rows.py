"""The documents that a config or a path names."""

from collections.abc import Container
from pathlib import Path

from jaxslu.data.documents.document import Document
from jaxslu.data.documents.files import holds_documents, is_json, read_collection
from jaxslu.data.split_names import listed
from jaxslu.tasks import Reader


class DocumentReader(Reader[Document]):
    def read(self, path: str, apart: Container[object]) -> tuple[list[Document], list[str | None]]:
        (found := read_collection(path, apart)).log_notes()
        return found.examples, found.splits

    def files(self, path: str) -> list[tuple[str, Path]]:
        return listed(path, is_json)

    def claims(self, path: str) -> bool:
        return holds_documents(path)
