"""A `Document` as one JSON object of the native format, and back."""

from collections.abc import Callable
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
from jaxslu.data.labels import label, plain_name
from jaxslu.data.records import as_name, check_value, is_whole, n_best, present
from jaxslu.data.slots import trimmed
from jaxslu.data.split_names import split_of_key
from jaxslu.errors import DataError

_KEYS = {
    "document": {*Document._fields} - {"source"},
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

Note = Callable[[str, str], None]  # Is told where a key was left out, and which.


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
        "split": document.split,
    }
    return present(record)


def from_record(record: Any, source: str, note: Note = lambda *_: None) -> Document:
    """Checks one JSON object. `source` is the "file:line" that messages start with."""
    fields = _Fields(record, "document", source, note)
    text = check_length(fields.need("text", _exactly(str)), source)
    entities = tuple(
        _entity(fields.part(item, "entity"), text) for item in fields.several("entities")
    )
    relations = (
        _relation(fields.part(item, "relation"), len(entities))
        for item in fields.several("relations")
    )
    return Document(
        text,
        entities,
        tuple(dict.fromkeys(relations)),
        tuple(check_length(heard, source) for heard in n_best(fields.get("asr"), source)),
        as_name(fields.get("id"), "id", source),
        as_name(fields.get("group"), "group", source),
        fields.get("simulated") is True,
        source,
        split_of_key(fields.get("split"), source),
    )


def checked_relation(relation: Relation, entities: int, source: str) -> Relation:
    if not (0 <= relation.head < entities and 0 <= relation.tail < entities):
        raise DataError(
            f"{source}: the relation {relation.type!r} joins entities {relation.head} and "
            f"{relation.tail}, but there are {entities}; they are numbered from 0"
        )
    return relation


def _entity(fields: "_Fields", text: str) -> Entity:
    mentions = [_mention(fields.part(m, "mention"), text) for m in fields.several("mentions")]
    if not mentions:
        raise fields.fault("mentions")
    return entity_of(mentions, fields.need("type", _type), fields.choice("class", CLASSES))


def _mention(fields: "_Fields", text: str) -> Mention:
    source = fields.source
    start, end = fields.need("start", _whole), fields.need("end", _whole)
    own = fields.need("type", _type) if fields.get("type") else None
    mention = Mention(*trimmed(text, start, end, source), fields.choice("kind", KINDS), own)
    check_value(fields.get("value"), text[mention.start : mention.end], source)
    return mention


def _relation(fields: "_Fields", entities: int) -> Relation:
    head, tail = fields.need("head", _whole), fields.need("tail", _whole)
    return checked_relation(
        Relation(fields.need("type", _type), head, tail), entities, fields.source
    )


def _exactly(kind: type) -> Callable[[Any], Any]:
    return lambda value: value if type(value) is kind else None


def _whole(value: Any) -> int | None:
    return int(float(value)) if is_whole(value) else None


def _type(value: Any) -> str | None:
    return (label(value) or None) if type(value) is str else None


class _Fields(dict[str, Any]):
    """A JSON object's values, whatever the case and spacing of its keys."""

    def __init__(self, item: Any, what: str, source: str, note: Note) -> None:
        self.remedy, self.source, self.note = f"write each {what} as {_FORMS[what]}", source, note
        if type(item) is not dict:
            raise DataError(f"{source}: found {item!r:.40}; {self.remedy}")
        super().__init__((plain_name(key), value) for key, value in item.items())
        if len(self) < len(item):
            raise DataError(f"{source}: two of the keys {list(item)!r:.80} mean the same; keep one")
        for key in sorted(self.keys() - _KEYS[what]):
            note(source, f"the {what} key {key!r:.40}")

    def part(self, item: Any, what: str) -> "_Fields":
        return _Fields(item, what, self.source, self.note)

    def need(self, key: str, read: Callable[[Any], Any]) -> Any:
        """What `read` makes of the value; it gives None for a wrong one."""
        if (found := read(self.get(key))) is None:
            raise self.fault(key)
        return found

    def several(self, key: str) -> list[Any]:
        return [] if self.get(key) is None else self.need(key, _exactly(list))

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
