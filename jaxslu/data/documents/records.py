"""A `Document` as one JSON object of the native format, and back."""

from collections.abc import Iterator
from typing import Any

from jaxslu.data.documents.document import (
    CLASSES,
    KINDS,
    Document,
    Entity,
    Mention,
    Relation,
    check_length,
    entity_of,
)
from jaxslu.data.documents.tokens import checked_type
from jaxslu.data.labels import plain_name
from jaxslu.data.notes import Notes
from jaxslu.data.records import as_name, check_value, is_whole, n_best, present
from jaxslu.data.slots import trimmed
from jaxslu.errors import DataError

_KEYS = {
    "document": {*Document._fields, "split"} - {"source"},
    "entity": {"type", "class", "mentions"},
    "mention": {*Mention._fields, "value"},
    "relation": {*Relation._fields},
}
_FORMS = {
    "document": '{"text": "Mary left", "entities": [...], "relations": [...]}',
    "entity": '{"type": "PER", "mentions": [{"start": 0, "end": 4}]}',
    "mention": '{"start": 0, "end": 4, "kind": "NAM"}',
    "relation": '{"type": "Employment", "head": 0, "tail": 1}',
}


def to_record(document: Document, values: bool = False) -> dict[str, Any]:
    """The document's JSON object. With `values`, each mention also shows its text."""

    def mention_record(mention: Mention) -> dict[str, Any]:
        value = document.text[mention.start : mention.end] if values else None
        return present(mention._asdict() | {"value": value})

    def entity_record(entity: Entity) -> dict[str, Any]:
        class_ = None if entity.class_ == CLASSES[0] else entity.class_
        mentions = list(map(mention_record, entity.mentions))
        return present({"type": entity.type, "class": class_, "mentions": mentions})

    record = {
        "id": document.id,
        "group": document.group,
        "text": document.text,
        "entities": list(map(entity_record, document.entities)),
        "relations": [present(relation._asdict()) for relation in document.relations],
        "asr": list(document.asr) or None,
        "simulated": document.simulated or None,
    }
    return present(record)


def from_record(record: Any, source: str, notes: Notes | None = None) -> Document:
    """Checks one JSON object. `source` is the "file:line" that messages start with."""
    fields = _Fields(record, "document", source, notes or Notes())
    text = check_length(fields.need("text", str), source)
    entities = tuple(_entity(own, text) for own in fields.parts("entities", "entity"))
    relations = (
        checked_relation(own.label(), own.whole("head"), own.whole("tail"), len(entities), source)
        for own in fields.parts("relations", "relation")
    )
    return Document(
        text,
        entities,
        tuple(dict.fromkeys(relations)),
        n_best(fields.get("asr"), source),
        as_name(fields.get("id"), "id", source),
        as_name(fields.get("group"), "group", source),
        fields.get("simulated") is True,
        source,
    )


def checked_relation(kind: str, head: int, tail: int, entities: int, source: str) -> Relation:
    if not (0 <= head < entities and 0 <= tail < entities):
        raise DataError(
            f"{source}: the relation {kind!r} joins entities {head} and {tail}, but there are "
            f"{entities}; they are numbered from 0"
        )
    return Relation(kind, head, tail)


def _entity(fields: "_Fields", text: str) -> Entity:
    mentions = []
    for own in fields.parts("mentions", "mention"):
        start, end = trimmed(text, own.whole("start"), own.whole("end"), own.source)
        check_value(own.get("value"), text[start:end], own.source)
        kind = own.label() if own.get("type") else None
        mentions.append(Mention(start, end, own.choice("kind", KINDS), kind))
    if not mentions:
        raise fields.fault("mentions")
    return entity_of(mentions, fields.label(), fields.choice("class", CLASSES))


class _Fields(dict[str, Any]):
    """A JSON object's values, whatever the case and spacing of its keys."""

    def __init__(self, item: Any, what: str, source: str, notes: Notes) -> None:
        self.remedy, self.source, self.notes = f"write each {what} as {_FORMS[what]}", source, notes
        if type(item) is not dict:
            raise DataError(f"{source}: found {item!r:.40}; {self.remedy}")
        super().__init__((plain_name(key), value) for key, value in item.items())
        if len(self) < len(item):
            raise DataError(f"{source}: two of the keys {list(item)!r:.80} mean the same; keep one")
        for key in sorted(self.keys() - _KEYS[what]):
            notes.note(source, f"the {what} key {key!r:.40}")

    def need[T](self, key: str, kind: type[T]) -> T:
        if type(self.get(key)) is not kind:
            raise self.fault(key)
        return self[key]

    def whole(self, key: str) -> int:
        if not is_whole(self.get(key)):
            raise self.fault(key)
        return int(float(self[key]))

    def label(self) -> str:
        return checked_type(self.need("type", str), self.source)

    def parts(self, key: str, what: str) -> Iterator["_Fields"]:
        items = [] if self.get(key) is None else self.need(key, list)
        return (_Fields(item, what, self.source, self.notes) for item in items)

    def choice(self, key: str, choices: tuple[str, ...]) -> str:
        """The first choice is the default."""
        value = str(self.get(key) or "").strip().upper() or choices[0]
        if value not in choices:
            raise DataError(
                f'{self.source}: "{key}" is {self[key]!r:.40}; choose from {", ".join(choices)}'
            )
        return value

    def fault(self, key: str) -> DataError:
        found = f"is {self[key]!r:.40}" if key in self else "is missing"
        return DataError(f'{self.source}: "{key}" {found}; {self.remedy}')
