"""The JSON of DocRED, SciERC and CoNLL04, told apart by their keys."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from jaxslu.data.documents.document import Document, Mention, entity_of
from jaxslu.data.documents.records import checked_relation
from jaxslu.data.documents.tokens import Tokens, checked_type
from jaxslu.data.files import expecting
from jaxslu.data.notes import Notes
from jaxslu.data.records import as_name
from jaxslu.errors import DataError

Row = dict[str, Any]

_PRONOUNS = frozenset(
    ("it", "its", "they", "them", "their", "this", "that", "these", "those", "which", "one", "ones")
)


def corpus_of(keys: Iterable[str]) -> str | None:
    """The name of the one whose documents have these keys."""
    return next((name for name, (needed, *_) in _READERS.items() if needed.issubset(keys)), None)


def read_foreign(name: str, row: Row, source: str, notes: Notes) -> Document:
    needed, optional, read = _READERS[name]
    for key in sorted(row.keys() - {*needed, *optional, "split"}):
        notes.note(source, f"the document key {key!r:.40}")
    with expecting(f"a {name} document", source):
        return read(row, source)


def _docred(row: Row, source: str) -> Document:
    """Positions count within a sentence, the end excluded."""
    tokens = Tokens(row["sents"], source)
    starts = [0, *itertools.accumulate(map(len, row["sents"]))]

    def mention(item: Row) -> Mention:
        sentence, (start, end) = int(item["sent_id"]), map(int, item["pos"])
        size = len(row["sents"][sentence]) if 0 <= sentence < len(row["sents"]) else 0
        if not 0 <= start < end <= size:
            raise DataError(f"{source}: sentence {sentence} has no tokens {start} to {end - 1}")
        return tokens.mention(starts[sentence] + start, starts[sentence] + end, item["type"])

    entities = [list(map(mention, items)) for items in row["vertexSet"]]
    relations = [(item["r"], item["h"], item["t"]) for item in row.get("labels") or ()]
    return _document(tokens, entities, relations, row.get("title"))


def _scierc(row: Row, source: str) -> Document:
    """Positions count within the document, the end included. Clusters omit single mentions."""
    tokens, flat = Tokens(row["sentences"], source), itertools.chain.from_iterable
    mentions: dict[tuple[int, int], Mention] = {}
    for start, last, kind in flat(row["ner"]):
        mention = tokens.mention(int(start), int(last) + 1, kind)
        if mention.type == "Generic":  # Such as "it" or "method": no name, but of no ACE class.
            is_pronoun = tokens.text[mention.start : mention.end].lower() in _PRONOUNS
            mention = mention._replace(kind="PRO" if is_pronoun else "NOM")
        mentions.setdefault((int(start), int(last)), mention)

    def known(start: int, last: int) -> tuple[int, int]:
        if (span := (int(start), int(last))) not in mentions:
            raise DataError(
                f'{source}: tokens {start} to {last} are in a cluster or relation, but not in "ner"'
            )
        return span

    clusters = [list(itertools.starmap(known, spans)) for spans in row.get("clusters") or ()]
    clustered = set(flat(clusters))
    clusters = sorted([*clusters, *([span] for span in mentions if span not in clustered)], key=min)
    owner = {span: number for number, cluster in enumerate(clusters) for span in cluster}
    relations = [
        (kind, owner[known(a, b)], owner[known(c, d)])
        for a, b, c, d, kind in flat(row.get("relations") or ())
    ]
    entities = [[mentions[span] for span in cluster] for cluster in clusters]
    return _document(tokens, entities, relations, row.get("doc_key"))


def _conll04(row: Row, source: str) -> Document:
    """One sentence, the end excluded. Each mention is an entity of its own."""
    tokens = Tokens([row["tokens"]], source)

    def mention(item: Row) -> Mention:
        found = tokens.mention(int(item["start"]), int(item["end"]), item["type"])
        # Some sentences' periods are part of their last token, and so of a name that ends there.
        closes = found.end == len(tokens.text) and row["tokens"][-1][:-1].strip(".")
        return found._replace(end=found.end - 1) if closes and tokens.text[-1] == "." else found

    entities = [[mention(item)] for item in row["entities"]]
    relations = [(item["type"], item["head"], item["tail"]) for item in row.get("relations") or ()]
    return _document(tokens, entities, relations, row.get("orig_id"))


def _document(
    tokens: Tokens, entities: Sequence[list[Mention]], relations: Iterable[tuple], name: Any
) -> Document:
    source = tokens.source
    checked = (
        checked_relation(checked_type(kind, source), int(head), int(tail), len(entities), source)
        for kind, head, tail in relations
    )
    found = tuple(map(entity_of, entities)), tuple(dict.fromkeys(checked))
    return Document(tokens.text, *found, id=as_name(name, "id", source), source=source)


# The keys that tell a form, and its other keys.
_READERS: dict[str, tuple[set[str], set[str], Callable[[Row, str], Document]]] = {
    "DocRED": ({"vertexSet"}, {"sents", "labels", "title"}, _docred),
    "SciERC": ({"sentences", "ner"}, {"clusters", "relations", "doc_key"}, _scierc),
    "CoNLL04": ({"tokens", "entities", "relations"}, {"orig_id"}, _conll04),
}
