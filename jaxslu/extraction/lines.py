"""What `predict` prints for documents."""

import io
from collections.abc import Callable, Iterator

import orjson

from jaxslu.data.documents import Document
from jaxslu.data.documents.document import MAX_TEXT
from jaxslu.data.documents.records import to_record
from jaxslu.data.passages import Part, stream_parts
from jaxslu.data.requests import Failure, with_error_lines
from jaxslu.report.terminal import printable


def answer_documents(
    predict: Callable[[list[str]], list[Document]], path: str | None, terminal: bool
) -> Iterator[bytes]:
    write = _listed if terminal else _json_line

    def answer(batches: Iterator[list[Part]]) -> Iterator[bytes]:
        for parts in batches:
            found = predict([part.text for part in parts])
            yield b"".join(write(d._replace(id=p.id)) for d, p in zip(found, parts, strict=True))

    return with_error_lines(_whole_texts(path), answer, terminal)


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
    lines += [f"{kind}({names[head][0]}, {names[tail][0]})" for kind, head, tail, _ in relations]
    return "".join(f"{printable(line)}\n" for line in [*(lines or ["(nothing)"]), ""]).encode()


def _whole_texts(path: str | None) -> Iterator[list[Part] | Failure]:
    """A document is read in one piece, so one over the limit fails, and is not kept."""
    text, number = io.StringIO(), 1
    for parts in stream_parts(path):
        if isinstance(parts, Failure):
            text, number = io.StringIO(), number + 1
            yield parts
            continue
        whole: list[Part] = []
        for part in parts:
            text.write(part.text if text.tell() <= MAX_TEXT else "")
            if not part.is_end:
                continue
            if text.tell() <= MAX_TEXT:
                whole.append(part._replace(text=text.getvalue()))
            else:
                fault = f"text {number} is over the limit of {MAX_TEXT:,} characters; split it"
                yield from (whole, Failure(f"{path or 'standard input'}: {fault}", part.id))
                whole = []
            text, number = io.StringIO(), number + 1
        yield whole
