"""Groups a document's mentions into entities and relates those, one block of pairs at a time."""

from collections.abc import Hashable, Sequence

import numpy as np
from jaxtyping import Float

from jaxslu.extraction.pairs import LINK, entity_odds


class Linker:
    """`names` has a key for each mention that is the same entity wherever it is repeated."""

    def __init__(self, names: Sequence[Hashable | None], threshold: float) -> None:
        self.entities: list[int] = []  # For each mention so far, numbered by first appearance.
        # By head, tail and type: the highest probability that any block gave the relation.
        self.relations: dict[tuple[int, int, int], float] = {}
        self._names, self._threshold = names, threshold
        self._latest: dict[Hashable, int] = {}  # The last mention with each name.
        self._count = 0

    def add(self, block: range, logits: Float[np.ndarray, "mentions mentions 1+relations"]) -> None:
        """Blocks come in order. Each may overlap the one before."""
        for at in range(len(self.entities), block.stop):
            own = at - block.start
            self.entities.append(self._entity(at, block.start, logits[own, :own, LINK]))
            if self._names[at] is not None:
                self._latest[self._names[at]] = at

        present, places = np.unique(self.entities[block.start :], return_inverse=True)
        members = np.eye(len(present), dtype=np.float32)[places]
        odds = entity_odds(np.exp(logits[..., LINK + 1 :]).transpose(2, 0, 1), members[None])
        chances = odds / (1 + odds)
        for kind, head, tail in np.argwhere(chances > self._threshold).tolist():
            if head != tail:
                key = int(present[head]), int(present[tail]), kind
                chance = float(chances[kind, head, tail])
                self.relations[key] = max(chance, self.relations.get(key, 0))

    def _entity(self, at: int, first: int, links: Float[np.ndarray, " earlier"]) -> int:
        """The entity whose mentions in this block it fits best on average, or a new one."""
        if self._latest.get(self._names[at], at) < first:  # Too far back to have been scored.
            return self.entities[self._latest[self._names[at]]]
        if len(links) and links.max() > 0:
            present, places = np.unique(self.entities[first:], return_inverse=True)
            means = np.bincount(places, links) / np.bincount(places)
            if means.max() > 0:
                return int(present[means.argmax()])
        self._count += 1
        return self._count - 1
