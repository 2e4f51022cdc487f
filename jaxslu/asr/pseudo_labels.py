"""Carries a transcript's slot labels over to its hypotheses, leaving the rest unknown.

Token exact match (TEM): a word that survives keeps its label.
Entity exact match (EEM): a slot is labelled only if all its words survive, side by side.
"""

from collections.abc import Hashable, Sequence

import numpy as np
from jaxtyping import Int

from jaxslu.data.vocabulary import UNKNOWN_TAG, bio_tags
from jaxslu.text import align, spans_to_tags, tags_to_spans


def pseudo_label(
    words: Sequence[str], tags: Sequence[str], hypothesis_words: Sequence[str], rule: str = "eem"
) -> list[str | None]:
    """BIO tags for the hypothesis words, None where unknown. `rule` is "eem" or "tem"."""
    if len(words) != len(tags):
        raise ValueError(f"{len(words)} words but {len(tags)} tags")
    spans = tags_to_spans(tags)
    names = bio_tags(sorted({span.type for span in spans}))
    ids = np.array([names.index(tag) for tag in spans_to_tags(spans, len(words))], np.int32)
    sources = np.array(survivors(words, hypothesis_words), np.int64)
    labels = transfer_tags(ids, sources, np.zeros_like(sources), rule)
    return [None if label == UNKNOWN_TAG else names[label] for label in labels]


def survivors(
    words: Sequence[Hashable], hypothesis: Sequence[Hashable], first: int = 0
) -> list[int]:
    """For each hypothesis word, the position (from `first`) of the word it repeats, or -1."""
    return [
        first + at if at >= 0 and words[at] == word else -1
        for at, word in zip(align(words, hypothesis), hypothesis, strict=True)
    ]


def transfer_tags(
    tags: Int[np.ndarray, " words"],
    sources: Int[np.ndarray, " heard"],
    owners: Int[np.ndarray, " heard"],
    rule: str,
) -> Int[np.ndarray, " heard"]:
    """Labels any number of hypotheses at once, as a corpus has millions.

    Args:
      tags: ids from `bio_tags` for the transcripts' words, end to end.
      sources: `survivors` of the hypotheses, end to end, as positions in `tags`.
      owners: which hypothesis each of those words belongs to.
    """
    if rule not in ("eem", "tem"):
        raise ValueError(f"rule must be 'eem' or 'tem', not {rule!r}")
    # A word outside every slot is a span of its own, so it needs no rule of its own.
    continues = (tags > 0) & (tags % 2 == 0)
    span_of_word = np.cumsum(~continues)
    (kept,) = np.nonzero(sources >= 0)
    source, span = sources[kept], span_of_word[sources[kept]]
    opens = (np.diff(span, prepend=-1) != 0) | (np.diff(owners[kept], prepend=-1) != 0)

    labels = np.full(len(sources), UNKNOWN_TAG, tags.dtype)
    if rule == "tem":
        labels[kept] = tags[source] - (opens & continues[source])  # I-x less one is B-x.
    else:
        run = np.cumsum(opens | (np.diff(kept, prepend=-1) != 1))
        whole = np.bincount(run)[run] == np.bincount(span_of_word)[span]
        labels[kept[whole]] = tags[source[whole]]
    return labels
