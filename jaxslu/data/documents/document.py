"""One annotated document: what every reader gives, and what an extraction model predicts."""

import functools
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from jaxslu.data import slots

KINDS = ("NAM", "NOM", "PRO")  # A name, a nominal, a pronoun.
CLASSES = ("SPC", "GEN", "NEG", "USP")  # Specific, generic, negated, underspecified.
MAX_TEXT = 1_000_000  # Characters: some eighteen hours of speech.


class Mention(NamedTuple):
    """`text[start:end]` refers to an entity."""

    start: int
    end: int
    kind: str = "NAM"
    type: str | None = None  # Only where it differs from its entity's.
    confidence: float | None = None  # In a prediction: that this type is on exactly these words.


class Entity(NamedTuple):
    type: str  # `TYPE`, or `TYPE.Subtype`.
    mentions: tuple[Mention, ...]  # At least one, in text order, and no span twice.
    class_: str = "SPC"


class Relation(NamedTuple):
    type: str
    head: int  # Positions in `Document.entities`.
    tail: int
    confidence: float | None = None  # In a prediction.


class Document(NamedTuple):
    """Mentions may overlap, and a pair of entities may have several relations."""

    text: str
    entities: tuple[Entity, ...] = ()
    relations: tuple[Relation, ...] = ()
    asr: tuple[str, ...] = ()  # The n-best list of one recording, best first.
    id: str | None = None
    group: str | None = None  # Documents that splits keep together. None: the normalised text.
    simulated: bool = False  # Whether `asr` came from the error simulator.
    source: str = ""  # "file:line", for messages.


def entity_of(mentions: Iterable[Mention], kind: str | None = None, class_: str = "SPC") -> Entity:
    """An entity of type `kind` or else of its mentions' commonest type, names before the rest."""
    spans = {mention[:2]: mention for mention in reversed(list(mentions))}
    ordered = [spans[span] for span in sorted(spans)]
    if kind is None:
        voters = [mention for mention in ordered if mention.kind == "NAM"] or ordered
        kind = Counter(str(mention.type) for mention in voters).most_common(1)[0][0]
    own = (m._replace(type=None) if m.type == kind else m for m in ordered)
    return Entity(kind, tuple(own), class_)


check_length = functools.partial(slots.check_length, most=MAX_TEXT)
