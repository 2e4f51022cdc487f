"""Slots from the ways in which people mark them: offsets, inline brackets, a tag a word."""

import functools
import re
from collections.abc import Iterable, Sequence

from jaxslu import text as text_tools
from jaxslu.data.example import Slot
from jaxslu.data.labels import label
from jaxslu.data.notes import Notes
from jaxslu.errors import DataError

MAX_UTTERANCE = 10_000  # Characters.

# A slot's words may hold brackets of their own, as in `Hello [Live]`, but no other slot.
WORDS = r"(?:[^\[\]]|\[[^\[\]:]*+\](?![({]))*+"
# A type is one word, or stands apart from its colon. `[10 : 30]` and `[http://a]` are text.
_TYPED = r"\[\s*+(?P<type>[^\W\d][^\s\[\]:]*+|(?=[^\[\]:]*[^\W\d])[^\[\]:]++(?<=\s))\s*+:(?!//)"
MARKUP = re.compile(rf"{_TYPED}(?P<words>{WORDS})\]")
# What is left is no slot, and looks like one. The colons of `[inaudible 00:01:23]` are a time's.
_UNREAD = re.compile(
    rf"{_TYPED}|\[\s*+[^\W\d][^\[\]:]*+(?:(?<!\d):(?!//)|:(?![/\d]))|\][({{]|[\[［][^\[\]［］]*：|［[^［］]*:"
)
_TAG = re.compile(r"[Oo]|[BIESLUbieslu][-_]\S.*")
_BILOU = {"L": "E", "U": "S"}


def check_length(text: str, source: str, most: int = MAX_UTTERANCE) -> str:
    if len(text) > most:
        raise DataError(
            f"{source}: {len(text):,} characters are over the limit of {most:,}; split it"
        )
    return text


def make_slot(
    text: str, start: int, end: int, kind: str, resolved: str | None, source: str
) -> Slot:
    slot = _shared_slot(*trimmed(text, start, end, source), kind, resolved)
    if not slot.type:
        raise DataError(f"{source}: the slot over {text[start:end]!r} needs a type")
    return slot


def trimmed(text: str, start: int, end: int, source: str) -> tuple[int, int]:
    """A checked span, without spaces at its edges."""
    value = text[start:end]
    if not (0 <= start < end <= len(text) and value.strip()):
        raise DataError(
            f"{source}: an annotation spans {start} to {end}, which holds no words of a text of "
            f"{len(text)} characters; offsets count Unicode characters from 0, the end excluded"
        )
    return end - len(value.lstrip()), start + len(value.rstrip())


@functools.lru_cache(maxsize=1 << 16)
def _shared_slot(start: int, end: int, kind: str, resolved: str | None) -> Slot:
    """Millions of rows hold few distinct slots, so they share the objects."""
    return Slot(start, end, label(kind), resolved)


def in_order(slots: list[Slot], source: str, notes: Notes) -> tuple[Slot, ...]:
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
            notes.lose(source, f"the slot {slot.type!r} overlaps the slot {kept[-1].type!r}")
        else:
            kept.append(slot)
    return tuple(kept)


def from_markup(marked: str, source: str, notes: Notes) -> tuple[str, tuple[Slot, ...]]:
    """The plain text and slots of `play [genre : jazz]`."""
    if unread := _UNREAD.search(MARKUP.sub("_", marked)):
        raise DataError(
            f"{source}: unclosed, nested, full-width or another format's slot brackets at "
            f"{unread.string[unread.start() :][:40]!r}; write a slot as [type : words], or give "
            'the row "slots" or `tags` to keep its brackets as text'
        )
    found = ((m, m["words"].strip(), [(m["type"], None)]) for m in MARKUP.finditer(marked))
    return without_markup(marked, found, source, notes)


def without_markup(
    marked: str,
    found: Iterable[tuple[re.Match[str], str, Sequence[tuple[str, str | None]]]],
    source: str,
    notes: Notes,
) -> tuple[str, tuple[Slot, ...]]:
    """`found` has each piece of markup, its words, and their types with any canonical values."""
    text, slots, position = "", [], 0
    for match, words, kinds in found:
        text, position = text + marked[position : match.start()] + words, match.end()
        slots += [make_slot(text, len(text) - len(words), len(text), *k, source) for k in kinds]
    return text + marked[position:], in_order(slots, source, notes)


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
