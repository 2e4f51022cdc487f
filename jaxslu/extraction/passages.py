"""Training views as id arrays, cut to the encoder's window."""

import collections
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from jaxslu.data.vocabulary import UNKNOWN_TAG
from jaxslu.extraction.pairs import LINK
from jaxslu.extraction.spec import Spec
from jaxslu.extraction.views import END, ENTITY, LABEL, START, View, continues
from jaxslu.extraction.windows import windows

_PRIOR_COUNT = 0.1  # How often a label that was never seen is taken to have been.


class Passage(NamedTuple):
    numbers: Int[np.ndarray, " tokens"]  # Places among the corpus's different words.
    tags: Int[np.ndarray, " tokens"]
    mentions: Int[np.ndarray, "mentions 4"]  # As in a view, but LABEL is the number of its type.
    relations: Int[np.ndarray, "relations 3"]  # Type, head and tail, of these mentions' entities.


def passages(
    view: View, numbers: Int[np.ndarray, " tokens"], sizes: np.ndarray, room: int, spec: Spec
) -> Iterator[Passage]:
    """`sizes` are the positions that each token takes, and `room` the most in a passage."""
    type_of, by_head = spec.label_types, collections.defaultdict(list)
    for kind, head, tail, _ in view.relations:
        by_head[head].append((spec.relations.index(kind), head, tail))
    for read, _ in windows(sizes, room):
        tags = view.tags[read].copy()
        # No path starts within a mention, so the rest of one that was cut may have any tags.
        tags[np.logical_and.accumulate(continues(tags))] = UNKNOWN_TAG
        first = np.searchsorted(view.mentions[:, START], read.start)
        stop = np.searchsorted(view.mentions[:, END], read.stop, "right")
        mentions = view.mentions[first:stop].copy()
        mentions[:, [START, END]] -= read.start
        mentions[:, LABEL] = type_of[mentions[:, LABEL]]
        present = set(mentions[:, ENTITY].tolist())
        relations = [row for head in present for row in by_head[head] if row[2] in present]
        yield Passage(numbers[read], tags, mentions, np.array(relations, np.int32).reshape(-1, 3))


def prior_logits(
    shown: Sequence[Passage], spec: Spec
) -> Float[np.ndarray, "types types 1+relations"]:
    """For mentions of each two types, the log-odds of coreference and of each relation."""
    size = len(spec.types)
    pairs, hits = np.zeros((size, size, 1)), np.zeros((size, size, 1 + len(spec.relations)))
    for _, _, mentions, relations in shown:
        types, entities = mentions[:, LABEL], mentions[:, ENTITY]
        counts = np.bincount(types, minlength=size)
        pairs[..., 0] += np.outer(counts, counts) - np.diag(counts)
        heads, tails = np.nonzero((entities[:, None] == entities) & ~np.eye(len(types), dtype=bool))
        np.add.at(hits[..., LINK], (types[heads], types[tails]), 1)
        type_of = dict(zip(entities.tolist(), types.tolist(), strict=True))
        for kind, head, tail in relations.tolist():
            hits[type_of[head], type_of[tail], LINK + 1 + kind] += 1
    misses = np.maximum(pairs - hits, 0)
    return np.log((hits + _PRIOR_COUNT) / (misses + 1)).astype(np.float32)


def repeats_corefer(views: Sequence[View]) -> bool:
    """Whether a mention is usually of the same entity as the last one with the same words."""
    votes = 0
    for view in views:
        last: dict[tuple[str, ...], int] = {}
        for start, end, _, entity in view.mentions.tolist():
            if (words := tuple(view.forms[start:end])) in last:
                votes += 1 if last[words] == entity else -1
            last[words] = entity
    return votes > 0
