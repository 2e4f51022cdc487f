"""Documents with entities and relations: their types, readers and writer. No JAX."""

from pathlib import Path

from jaxslu.data.documents.document import Document, Entity, Mention, Relation
from jaxslu.data.documents.files import read_documents, write_documents

__all__ = ["Document", "Entity", "Mention", "Relation", "read_documents", "write_documents"]

# train.jsonl and dev.jsonl: a few short documents, written and labelled by a language model.
SAMPLE = Path(__file__).parent / "sample"
