"""Documents with entities and relations: their types, readers and writer. No JAX."""

from pathlib import Path

from jaxslu.data.documents.document import Document, Entity, Mention, Relation
from jaxslu.data.documents.files import holds_documents, read_documents, write_documents
from jaxslu.data.documents.records import from_record, to_record
from jaxslu.data.documents.spoken_form import spoken

# train.jsonl and dev.jsonl: a few short documents, written and labelled by a language model.
SAMPLE = Path(__file__).parent / "sample"

__all__ = [
    "SAMPLE",
    "Document",
    "Entity",
    "Mention",
    "Relation",
    "from_record",
    "holds_documents",
    "read_documents",
    "spoken",
    "to_record",
    "write_documents",
]
