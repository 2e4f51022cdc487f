"""An `Example` as one JSON object of the native format, and back."""

from typing import Any

from jaxslu.data.example import Example, Slot
from jaxslu.data.labels import fields_among, intent_label, label, plain_name
from jaxslu.data.notes import Notes
from jaxslu.data.slots import check_length, from_markup, in_order, make_slot
from jaxslu.errors import DataError

_OTHER_KEYS = {"split", "synonyms", "confidence", "out_of_scope"}
NATIVE_KEYS = frozenset(Example._fields) - {"source"} | _OTHER_KEYS
_NAMES = ("id", "group", "domain", "intent")
_SLOT_FORM = 'write each as {"start": 5, "end": 9, "type": "genre"}'


def to_record(example: Example) -> dict[str, Any]:
    """The row's JSON object, without the keys that hold nothing."""
    record = {
        "id": example.id,
        "group": example.group,
        "domain": example.domain,
        "text": example.text,
        "intent": example.intent,
        "slots": None if example.slots is None else [present(s._asdict()) for s in example.slots],
        "asr": list(example.asr) or None,
        "simulated": example.simulated or None,
    }
    record = present(record)
    if _may_be_marked(example.text):
        record.setdefault("slots", None)  # With this key, brackets are read as plain text.
    return record


def _may_be_marked(text: str) -> bool:
    return "[" in text or "［" in text


def present(record: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in record.items() if value is not None}


def from_record(record: Any, source: str, notes: Notes | None = None) -> Example:
    """Checks one JSON object. `source` is the "file:line" that messages start with."""
    notes = notes or Notes()
    record = with_native_keys(record, source, notes)
    get = record.get
    text, slots = get("text"), get("slots")
    if type(text) is not str:
        found = f"is {text!r:.40}" if "text" in record else "is missing"
        raise DataError(f'{source}: "text" {found}; every row needs it, as a string')
    check_length(text, source)
    if slots is not None and type(slots) is not tuple:  # A tuple is a reader's, and is sound.
        slots = _slots(slots, text, source, notes)
    elif "slots" not in record and _may_be_marked(text):
        text, slots = from_markup(text, source, notes)
        slots = slots or None
    simulated = get("simulated") or False
    if type(simulated) is not bool:
        raise DataError(f'{source}: "simulated" is {simulated!r:.40}; write true or false')
    key, group, domain, intent = (
        None if (value := get(name)) is None else as_name(value, name, source) for name in _NAMES
    )
    intent, domain = intent and intent_label(intent), domain and label(domain)
    heard = n_best(get("asr"), source)
    return Example(text, intent, slots, heard, key, group, domain, simulated, source)


def with_native_keys(
    record: Any, source: str, notes: Notes | None = None, also: str = ""
) -> dict[str, Any]:
    """The object with `Text`, `label` and the like renamed. Keys that nobody reads are noted."""
    if type(record) is not dict:
        raise DataError(f'{source}: expected an object like {{"text": ...}}, found {record!r:.40}')
    if NATIVE_KEYS.issuperset(record):
        return record
    keys = {f: key for f, key in fields_among(tuple(record)).items() if f != "file" or f == also}
    for key in record:
        if notes and key not in NATIVE_KEYS and key not in keys.values():
            notes.note(source, f"the key {key!r:.40}")
    return {field: record[key] for field, key in keys.items()}


def n_best(value: Any, source: str) -> tuple[str, ...]:
    hypotheses = value if type(value) is list else [] if value is None else [value]
    for hypothesis in hypotheses:
        if type(hypothesis) is not str:
            raise DataError(f'{source}: "asr" holds {hypothesis!r:.40}; write a list of strings')
    return tuple(hypotheses)


def as_name(value: Any, key: str, source: str) -> str | None:
    if value is None:
        return None
    if type(value) is str:
        return value.strip() or None
    # pandas writes 7.0 in a column that has gaps. Any other float has lost its spelling.
    if type(value) is int or (type(value) is float and value.is_integer() and abs(value) < 2**53):
        return str(int(value))
    raise DataError(f'{source}: "{key}" is {value!r:.40}; write a string')


def _slots(items: Any, text: str, source: str, notes: Notes) -> tuple[Slot, ...]:
    if type(items) is not list:
        raise DataError(f'{source}: "slots" is {items!r:.40}, not a list; {_SLOT_FORM}')
    slots = []
    for item in items:
        try:
            start, end, kind = item["start"], item["end"], item["type"]
            plain = len(item) == 3 and type(start) is type(end) is int and type(kind) is str
        except (KeyError, TypeError):
            plain = False
        if plain:
            slots.append(make_slot(text, start, end, kind, None, source))
        else:
            slots.append(_slot(item, text, source, notes))
    return in_order(slots, source, notes)


def _slot(item: Any, text: str, source: str, notes: Notes) -> Slot:
    """A slot that has more keys than the usual three, or other spellings."""
    keys = {plain_name(key): value for key, value in item.items()} if type(item) is dict else {}
    kind, value = keys.get("type"), keys.get("value")
    if not (is_whole(keys.get("start")) and is_whole(keys.get("end")) and type(kind) is str):
        raise DataError(f'{source}: "slots" holds {item!r:.80}; {_SLOT_FORM}')
    for key in sorted(keys.keys() - {*Slot._fields, "value", "confidence"}):
        notes.note(source, f"a slot's key {key!r:.40}")
    start, end = int(float(keys["start"])), int(float(keys["end"]))
    resolved = as_name(keys.get("resolved"), "resolved", source)
    slot = make_slot(text, start, end, kind, resolved, source)
    check_value(value, text[slot.start : slot.end], source)
    return slot


def check_value(value: Any, spanned: str, source: str) -> None:
    if value is not None and str(value).strip() != spanned:
        raise DataError(
            f"{source}: the value is {value!r:.40}, but its offsets span {spanned!r:.40}; they "
            'count Unicode characters from 0, and a canonical value goes in "resolved"'
        )


def is_whole(value: Any) -> bool:
    """Exports turn the offset 5 into 5.0 or "5"."""
    digits = str(value).removesuffix(".0")
    return digits.isdecimal() and len(digits) < 10
