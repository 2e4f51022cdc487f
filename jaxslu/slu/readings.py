"""From tagged spans of words to slots in the user's text, and to readings of all of it."""

import heapq
import itertools
from collections.abc import Sequence

from jaxslu.slu.decoding import Tagging
from jaxslu.slu.predictions import PredictedSlot, Reading
from jaxslu.slu.spec import Spec
from jaxslu.text import Word

Intent = tuple[str, float] | tuple[None, None]  # A name and its confidence, if there is a head.


class Reader:
    def __init__(self, spec: Spec) -> None:
        self._slot_types = spec.slot_types
        self._canonical = {
            (kind, *spec.normaliser.forms(value)): canonical
            for kind, synonyms in spec.synonyms.items()
            for value, canonical in [*((c, c) for c in synonyms.values()), *synonyms.items()]
        }

    def slots(self, text: str, words: list[Word], tagging: Tagging) -> tuple[PredictedSlot, ...]:
        slots, end = [], 0
        for first, stop, number, confidence in tagging.spans:
            # The words of one numeral share their characters; an earlier slot keeps those.
            if own := [word for word in words[first:stop] if word.start >= end]:
                start, end, kind = own[0].start, own[-1].end, self._slot_types[number]
                resolved = self._canonical.get((kind, *(word.form for word in own)))
                slots.append(PredictedSlot(start, end, kind, text[start:end], confidence, resolved))
        return tuple(slots)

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
