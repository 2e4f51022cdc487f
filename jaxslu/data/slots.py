"""Slots from the ways in which people mark them: offsets, inline brackets, a tag a word."""

import functools
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from jaxslu import text as text_tools
from jaxslu.data.example import Slot
from jaxslu.data.files import expecting, parse_json
from jaxslu.data.labels import label
from jaxslu.errors import DataError

MAX_UTTERANCE = 10_000  # Characters.

# Told "file:line" and what a row holds that an `Example` cannot. It may raise.
OnLoss = Callable[[str, str], None]

_TYPED = r"\[\s*+(?P<type>[^\W\d][^\[\]:]*+):"
_MARKUP = re.compile(
    r"\[(?P<words>[^\[\]]*+)\]"
    r"(?:\((?P<entity>[^()]++)\)|(?P<json>\{[^{}]*+\}|\[\s*+\{[^\[\]]*+\]))"
    rf"|{_TYPED}(?P<value>[^\[\]]*+)\]"
)
_BROKEN_MARKUP = re.compile(rf"{_TYPED}|\][({{]|［[^［］]*[:：]")
_TAG = re.compile(r"[Oo]|[BIESLUbieslu][-_]\S.*")
_BILOU = {"L": "E", "U": "S"}


def refuse_loss(source: str, what: str) -> None:
    raise DataError(f"{source}: {what}; mend the row, or let `jaxslu convert` leave that out")


def check_length(text: str, source: str) -> str:
    if len(text) > MAX_UTTERANCE:
        raise DataError(
            f"{source}: an utterance of {len(text):,} characters is over the limit of "
            f"{MAX_UTTERANCE:,}; split it into sentences"
        )
    return text


def make_slot(
    text: str, start: int, end: int, kind: str, resolved: str | None, source: str
) -> Slot:
    """A checked slot, without spaces at its edges."""
    if not 0 <= start < end <= len(text):
        raise DataError(
            f"{source}: the slot {kind!r} spans {start} to {end}, but the text has {len(text)} "
            "characters; offsets count Unicode characters from 0, and the end is excluded"
        )
    value = text[start:end]
    if value.strip() != value:
        start, end = end - len(value.lstrip()), start + len(value.rstrip())
    slot = _shared_slot(start, end, kind, resolved)
    if start >= end or not slot.type:
        raise DataError(f"{source}: the slot {kind!r} over {value!r} needs both a type and words")
    return slot


@functools.lru_cache(maxsize=1 << 16)
def _shared_slot(start: int, end: int, kind: str, resolved: str | None) -> Slot:
    """Millions of rows hold few distinct slots, so they share the objects."""
    return Slot(start, end, label(kind), resolved)


def in_order(slots: list[Slot], source: str, on_loss: OnLoss) -> tuple[Slot, ...]:
    """Sorts slots. Of two that overlap, the one that starts first stays, else the longer."""
    end = 0
    for slot in slots:
        if slot.start < end:
            break
        end = slot.end
    else:
        return tuple(slots)
    kept: list[Slot] = []
    for slot in sorted(dict.fromkeys(slots), key=lambda slot: (slot.start, -slot.end)):
        if kept and slot.start < kept[-1].end:
            on_loss(source, f"the slot {slot.type!r} overlaps the slot {kept[-1].type!r}")
        else:
            kept.append(slot)
    return tuple(kept)


def from_markup(marked: str, source: str, on_loss: OnLoss) -> tuple[str, tuple[Slot, ...]]:
    """The plain text and slots of `play [genre : jazz]`, or of Rasa's `play [jazz](genre)`."""
    check_length(marked, source)
    text, slots, position = "", [], 0
    for match in _MARKUP.finditer(marked):
        text += marked[position : match.start()]
        position, start = match.end(), len(text)
        text += match["value"].strip() if match["type"] else match["words"]
        if start == len(text):
            raise DataError(f"{source}: the slot {match[0]!r} holds no words")
        for kind, resolved in _marked_types(match, source):
            slots.append(make_slot(text, start, len(text), kind, resolved, source))
    text += marked[position:]
    if broken := _BROKEN_MARKUP.search(_MARKUP.sub(" ", marked)):
        raise DataError(
            f"{source}: unclosed, nested or full-width slot brackets at {broken[0][:40]!r}; "
            "write a slot as [type : words]"
        )
    return text, in_order(slots, source, on_loss)


def _marked_types(match: re.Match[str], source: str) -> Iterable[tuple[str, str | None]]:
    if match["type"]:
        return [(match["type"], None)]
    if match["entity"]:
        kind, _, resolved = match["entity"].partition(":")
        return [(kind, resolved.strip() or None)]
    parsed = parse_json(match["json"], source)
    with expecting("a Rasa entity", source):
        return [_rasa_entity(one) for one in (parsed if isinstance(parsed, list) else [parsed])]


def _rasa_entity(entity: dict[str, Any]) -> tuple[str, str | None]:
    kind = ".".join([entity["entity"], *([entity["role"]] if entity.get("role") else [])])
    return kind, None if entity.get("value") is None else str(entity["value"])


def is_tag(cell: str) -> bool:
    return _TAG.fullmatch(cell) is not None


@functools.lru_cache(maxsize=1 << 16)
def _standard_tag(tag: str) -> str | None:
    if not is_tag(tag):
        return None
    prefix = tag[0].upper()
    return "O" if prefix == "O" else f"{_BILOU.get(prefix, prefix)}-{tag[2:]}"


def from_tags(
    words: Sequence[str], tags: Sequence[str], source: str, sentence: str | None = None
) -> tuple[str, tuple[Slot, ...]]:
    """The text and slots of tagged words. The text is `sentence` if the words spell it."""
    if len(words) != len(tags):
        raise DataError(f"{source}: {len(words)} words but {len(tags)} tags")
    standard = [known for tag in tags if (known := _standard_tag(tag))]
    if len(standard) != len(tags):
        odd = next(tag for tag in tags if not is_tag(tag))
        raise DataError(f"{source}: {odd!r} is not a tag; write O, B-type or I-type")
    text, edges = place_words(words, sentence, source)
    return text, tuple(
        make_slot(text, edges[span.start][0], edges[span.end - 1][1], span.type, None, source)
        for span in text_tools.tags_to_spans(standard)
    )


def place_words(
    words: Sequence[str], sentence: str | None, source: str
) -> tuple[str, list[tuple[int, int]]]:
    """A text, and the start and end of each word in it.

    The text is `sentence` if it differs from the words only in spaces and case, else the words.
    """
    text = check_length(" ".join(words) if sentence is None else sentence, source)
    edges, end = [], 0
    for word in words:
        word = word.strip()
        while text[end : end + 1].isspace():
            end += 1
        start, end = end, end + len(word)
        if text[start:end].lower() != word.lower():
            return place_words(words, None, source)
        edges.append((start, end))
    return place_words(words, None, source) if text[end:].strip() else (text, edges)
