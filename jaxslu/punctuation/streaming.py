"""Takes texts through a labeller part by part, in memory that does not grow with them."""

import collections
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from jaxslu.data.files import MAX_LINE
from jaxslu.data.passages import Part
from jaxslu.errors import DataError
from jaxslu.punctuation.labels import MARKS, Labeller, Stretch
from jaxslu.text import Marked, Normaliser, read_marked
from jaxslu.text.marks import is_unspaced

BATCH_CHARACTERS = 1 << 16
_LOOKAHEAD = 16  # Words at the end of an open text, whose spoken form the next part may change.


class Labelled(NamedTuple):
    """Some of a text, and the marks that the model gives its words."""

    marked: Marked
    marks: list[str]
    confidences: list[float]
    is_end: bool
    id: str | None


def label(
    batches: Iterable[Iterable[Part]], labeller: Labeller, normaliser: Normaliser
) -> Iterator[list[Labelled]]:
    """All of every text, in order, each piece as soon as its marks are settled."""
    waiting: collections.deque[Labelled] = collections.deque()
    labels: list[int] = []
    confidences: list[float] = []
    rest = ""
    for parts in (small for batch in batches for small in _bounded(batch)):
        stretches = []
        for text, is_end, key in parts:
            marked = read_marked(rest + text, normaliser)
            marked, rest = (marked, "") if is_end else _cut(marked)
            waiting.append(Labelled(marked, [], [], is_end, key))
            stretches.append(Stretch(marked.forms, marked.breaks, is_end))
        settled, done, start = labeller.feed(stretches), [], 0
        labels, confidences = labels + settled.labels, confidences + settled.confidences
        while waiting and (stop := start + len(waiting[0].marked.words)) <= len(labels):
            piece = waiting.popleft()
            pairs = zip(labels[start:stop], piece.marked.breaks, strict=True)
            marks = [MARKS[label] * is_break for label, is_break in pairs]
            done.append(piece._replace(marks=marks, confidences=confidences[start:stop]))
            start = stop
        del labels[:start], confidences[:start]
        yield done


def _bounded(parts: Iterable[Part]) -> Iterator[list[Part]]:
    """The same parts in batches of a bounded size, long ones cut."""
    batch: list[Part] = []
    room = BATCH_CHARACTERS
    for part in parts:
        start = 0
        while len(part.text) - start > room:
            yield [*batch, Part(part.text[start : start + room], is_end=False)]
            batch, start, room = [], start + room, BATCH_CHARACTERS
        batch.append(part._replace(text=part.text[start:]))
        room = max(room - (len(part.text) - start) - 1, 0)
    yield batch


def _cut(marked: Marked) -> tuple[Marked, str]:
    """The start of an open text, and a rest that is read alone as it would be read after it."""
    text, words, marks, breaks, normaliser = marked
    for at in range(len(words) - _LOOKAHEAD, 0, -1):
        start = words[at].start
        is_apart = text[start - 1].isspace() or is_unspaced(text[start - 1])
        if not (breaks[at - 1] and is_apart):
            continue
        # A number may be the day of a date, or the middle of a telephone number.
        if not text[start].isdigit() or (
            len(words) - at < 8 * _LOOKAHEAD
            and normaliser.forms(text[start:]) == [word.form for word in words[at:]]
        ):
            head = Marked(text[:start], words[:at], marks[:at], breaks[:at], normaliser)
            return head, text[start:]
    if len(text) > MAX_LINE:
        raise DataError(
            f"the text that starts {text[:40]!r} goes on for over {MAX_LINE:,} characters "
            "without a space between words, which is the limit"
        )
    return Marked("", [], [], [], normaliser), text
