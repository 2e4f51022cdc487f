"""What `predict` and `evaluate` do with an extraction model."""

import io
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import orjson

from jaxslu.data.documents import Document, to_record
from jaxslu.data.documents.document import MAX_TEXT
from jaxslu.data.passages import Part, stream_parts
from jaxslu.data.requests import with_error_lines
from jaxslu.errors import DataError
from jaxslu.extraction.evaluation import claims, evaluate
from jaxslu.report import printable

if TYPE_CHECKING:
    from jaxslu.extraction.model import Model

__all__ = ["claims", "evaluate", "predict"]


def predict(
    model: "Model", path: str | None, punctuation: Any = None, terminal: bool = False
) -> Iterator[bytes]:
    write = _listed if terminal else _json_line

    def answer(batches: Iterator[list[Part]]) -> Iterator[bytes]:
        for documents in _documents(model, batches, path, punctuation):
            yield b"".join(map(write, documents))

    return with_error_lines(stream_parts(path), answer, terminal)


def _json_line(document: Document) -> bytes:
    return orjson.dumps(to_record(document, values=True)) + b"\n"


def _listed(document: Document) -> bytes:
    """A line for each entity and each relation, and a blank one after them."""
    text, entities, relations, *_ = document
    names = [[" ".join(text[m.start : m.end].split()) for m in e.mentions] for e in entities]
    lines = [
        f"{entity.type}: {' = '.join(dict.fromkeys(own))}"
        for entity, own in zip(entities, names, strict=True)
    ]
    lines += [f"{kind}({names[head][0]}, {names[tail][0]})" for kind, head, tail in relations]
    return "".join(f"{printable(line)}\n" for line in [*(lines or ["(nothing)"]), ""]).encode()


def _documents(
    model: "Model", batches: Iterator[list[Part]], path: str | None, punctuation: Any
) -> Iterator[list[Document]]:
    text, number = io.StringIO(), 1
    for parts in batches:
        texts, names = [], []
        for part in parts:
            text.write(part.text)
            if text.tell() > MAX_TEXT:
                raise DataError(
                    f"{path or 'standard input'}: text {number} is over the limit of "
                    f"{MAX_TEXT:,} characters; split it into parts"
                )
            if part.is_end:
                texts.append(text.getvalue())
                names.append(part.id)
                text, number = io.StringIO(), number + 1
        found = model.predict(texts, punctuation)
        yield [document._replace(id=name) for document, name in zip(found, names, strict=True)]
