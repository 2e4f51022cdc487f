"""A training document as labelled tokens: as it was written down, or as it was heard."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Int

from jaxslu.asr.pseudo_labels import transfer_tags
from jaxslu.data.documents import Document, Relation
from jaxslu.data.vocabulary import UNKNOWN_TAG
from jaxslu.extraction.spec import Label
from jaxslu.extraction.tokens import token_range
from jaxslu.extraction.value_mentions import is_alike, letters_of
from jaxslu.text import Word, align

START, END, LABEL, ENTITY = range(4)


class View(NamedTuple):
    forms: list[str]
    tags: Int[np.ndarray, " tokens"]  # UNKNOWN_TAG where nobody knows.
    mentions: Int[np.ndarray, "mentions 4"]  # START, END, LABEL, ENTITY; in order, no overlap.
    relations: tuple[Relation, ...]  # A negative ENTITY is a garbled mention's, and has none.


def labels_of(document: Document) -> list[Label]:
    """One for each mention."""
    return [
        Label(mention.type or entity.type, mention.kind, entity.class_)
        for entity in document.entities
        for mention in entity.mentions
    ]


def annotated(document: Document, tokens: Sequence[Word], labels: dict[Label, int]) -> View:
    """One layer of tags holds no overlap, so of two such mentions the longer stays."""
    owners = ((m, number) for number, e in enumerate(document.entities) for m in e.mentions)
    rows = [
        (*token_range(tokens, mention.start, mention.end), labels[label], number)
        for (mention, number), label in zip(owners, labels_of(document), strict=True)
    ]
    tags, kept = np.zeros(len(tokens), np.int32), []
    for start, end, label, number in sorted(rows, key=lambda row: row[START] - row[END]):
        if start < end and not tags[start:end].any():
            tags[start], tags[start + 1 : end] = 2 * label + 1, 2 * label + 2
            kept.append((start, end, label, number))
    forms = [token.form for token in tokens]
    return View(forms, tags, _table(sorted(kept)), document.relations)


def misheard(said: View, words: list[str], rule: str) -> View:
    """`words` are a hypothesis of `said`, which has no marks. `rule` is `loss.pseudo_labels`.

    A damaged mention's words have unknown tags. They stand for it in coreference and relations
    only while they can be recognised, as a fact about a garbled name is a false alarm. So is a name
    heard where none was said: errors that touch no mention are outside every mention.
    """
    sources = np.array(align(said.forms, words), np.int64)
    same = [at >= 0 and said.forms[at] == w for at, w in zip(sources.tolist(), words, strict=True)]
    survivors = np.where(same, sources, -1).astype(np.int64)
    tags = transfer_tags(
        said.tags, survivors, np.zeros_like(survivors), "tem" if rule == "tem" else "eem"
    )
    tags[(survivors < 0) & ~_near_mentions(said.tags, survivors)] = 0
    if rule == "plain":
        tags[tags == UNKNOWN_TAG] = 0

    (places,) = np.nonzero(sources >= 0)
    behind = sources[places].tolist()
    rows: list[tuple[int, int, int, int]] = []
    for start, end, label, number in said.mentions.tolist():
        if (first := bisect_left(behind, start)) < (stop := bisect_left(behind, end)):
            own = slice(int(places[first]), int(places[stop - 1]) + 1)
            is_known = is_alike(letters_of(said.forms[start:end]), letters_of(words[own]))
            rows.append((own.start, own.stop, label, number if is_known else -1 - len(rows)))
    return View(words, tags, _table(rows), said.relations)


def _near_mentions(
    tags: Int[np.ndarray, " said"], survivors: Int[np.ndarray, " heard"]
) -> Bool[np.ndarray, " heard"]:
    """For each error, whether a mention lost a word in its stretch of errors, or is split by it."""
    before = np.maximum.accumulate(survivors)
    after = np.minimum.accumulate(np.where(survivors < 0, len(tags), survivors)[::-1])[::-1]
    tagged = np.concatenate([[0], np.cumsum(tags > 0)])
    return (tagged[after] > tagged[before + 1]) | continues(np.pad(tags, (0, 1))[after])


def punctuated(view: View, marks: Sequence[str]) -> View:
    """The view with a token after each word that has a mark."""
    forms = [form for pair in zip(view.forms, marks, strict=True) for form in pair if form]
    has_mark = np.fromiter(map(bool, marks), bool)
    places = np.arange(len(marks)) + np.cumsum(has_mark) - has_mark
    # A mark is in a mention only if the word after it continues that mention.
    following = np.pad(view.tags, (0, 1))[1:]
    is_open = (following == UNKNOWN_TAG) & (view.tags != 0)
    own = np.where(continues(following) | is_open, following, 0)
    tags = np.zeros(len(forms), np.int32)
    tags[places], tags[places[has_mark] + 1] = view.tags, own[has_mark]
    mentions = view.mentions.copy()
    mentions[:, START], mentions[:, END] = places[mentions[:, START]], places[mentions[:, END] - 1]
    mentions[:, END] += 1
    return View(forms, tags, mentions, view.relations)


def continues(tags: Int[np.ndarray, " tokens"]) -> Bool[np.ndarray, " tokens"]:
    return (tags > 0) & (tags % 2 == 0)


def _table(rows: Sequence[tuple]) -> Int[np.ndarray, "mentions 4"]:
    return np.array(rows, np.int32).reshape(-1, 4)
