"""From tagged spans of words to slots in the user's text, and to readings of all of it."""

import heapq
import itertools
from collections.abc import Hashable, Iterator, Sequence

from jaxslu.slu.decoding import Tagging
from jaxslu.slu.predictions import PredictedSlot, Reading
from jaxslu.slu.spec import Spec
from jaxslu.text import Edges, Span, Word, value_key

Intent = tuple[str, float] | tuple[None, None]  # A name and its confidence, if there is a head.


class Reader:
    def __init__(self, spec: Spec) -> None:
        self._slot_types, self._normaliser = spec.slot_types, spec.normaliser
        self._edges = None if spec.edges is None else Edges.from_json(spec.edges)
        self._canonical = {kind: self._table(own) for kind, own in spec.synonyms.items()}

    def slots(self, text: str, words: list[Word], tagging: Tagging) -> tuple[PredictedSlot, ...]:
        slots, end = [], 0
        said = self._normaliser.without_notes(text) if tagging.spans else text
        for begin, finish, number, confidence in tagging.spans:
            kind = self._slot_types[number]
            # The words of one numeral share their characters; an earlier slot keeps those.
            while begin < finish and words[begin].start < end:
                begin += 1
            for first, stop in _between_notes(text, said, words, begin, finish):
                own = words[first:stop]
                if self._edges is None:
                    start, end = own[0].start, own[-1].end
                elif self._normaliser.says_nothing(own):
                    continue
                else:
                    start, last = self._edges.place(text, words, Span(first, stop, kind))
                    start, end = max(start, end), last
                resolved = None
                if known := self._canonical.get(kind):
                    keys = self._keys(text, start, end, own)
                    resolved = next((known[key] for key in keys if key in known), None)
                slots.append(PredictedSlot(start, end, kind, text[start:end], confidence, resolved))
        return tuple(slots)

    def _table(self, synonyms: dict[str, str]) -> dict[Hashable, str]:
        """A key that leads to two canonical values leads to neither; in format 1, to the last."""
        found: dict[Hashable, list[str]] = {}
        for pairs in [(c, c) for c in synonyms.values()], synonyms.items():
            stated: dict[Hashable, list[str]] = {}
            for value, canonical in pairs:
                for key in self._keys(value, 0, len(value), self._normaliser.words(value)):
                    stated.setdefault(key, []).append(canonical)
            found |= stated
        return {k: own[-1] for k, own in found.items() if self._edges is None or len({*own}) == 1}

    def _keys(self, text: str, start: int, end: int, words: list[Word]) -> list[Hashable]:
        """A value as it is written, then as it is said: `Help!` and `Help` may differ."""
        if self._edges is None:
            return [tuple(word.form for word in words)]
        return [text[start:end].casefold(), value_key(text, start, end, words, self._normaliser)]

    def readings(
        self,
        text: str,
        words: list[Word],
        intents: Sequence[Intent],
        taggings: Sequence[list[Tagging]],
        k: int,
    ) -> tuple[Reading, ...]:
        """The best intent with its best tagging, then the likeliest of the other pairs.

        `taggings` has a list for each intent, or one list for them all.
        """
        first, *others = (
            (intent, tagging, tagging.probability * (1 if confidence is None else confidence))
            for (intent, confidence), own in zip(intents, itertools.cycle(taggings))
            for tagging in own
        )
        pairs = [first, *heapq.nlargest(k - 1, others, key=lambda pair: pair[2])]
        return tuple(Reading(name, self.slots(text, words, own), p) for name, own, p in pairs)


def _between_notes(
    text: str, said: str, words: list[Word], first: int, stop: int
) -> Iterator[tuple[int, int]]:
    """The range of words, cut wherever a note such as `[Music]` would be part of the slot."""
    for at in range(first + 1, stop) if said is not text else ():
        gap = slice(words[at - 1].end, words[at].start)
        if text[gap] != said[gap]:
            yield first, at
            first = at
    if first < stop:
        yield first, stop
