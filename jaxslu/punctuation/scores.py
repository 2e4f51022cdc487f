"""F1 by mark and boundary error, whether or not the words are the reference's."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from jaxslu.punctuation.labels import MARKS, NONE, PERIOD, Labels, labels_of
from jaxslu.text import Marked, keep, transfer_marks, word_errors

NAMES = ("none", "comma", "period", "question")
BLOCK = 200  # Words that the bootstrap keeps together, as neighbouring errors go together.

Confusions = Float[np.ndarray, "*samples reference predicted"]


class Output(NamedTuple):
    """A system's words, and its marks."""

    forms: list[str]
    breaks: list[bool]
    marks: list[str]


class Compared(NamedTuple):
    """A pair of labels for each output word, then one for each mark that no output word took."""

    forms: list[str]
    wanted: Labels
    given: Labels
    words: int  # Of the reference.
    word_errors: int


def compare(reference: Marked, output: Output) -> Compared:
    said, marks = reference.forms, [keep(mark, "restored") for mark in reference.marks]
    wanted = labels_of(transfer_marks(said, marks, output.forms, output.breaks))
    # Otherwise a system could score well by leaving words out.
    lost = _counts(labels_of(marks)) - _counts(wanted)
    missed = np.repeat(np.arange(1, len(MARKS)), lost[1:])
    given = np.append(labels_of(output.marks), np.full(len(missed), NONE))
    errors = word_errors(said, output.forms)
    return Compared(output.forms, np.append(wanted, missed), given, len(said), errors)


def confusions(texts: list[Compared]) -> Int[np.ndarray, "blocks reference predicted"]:
    pairs = np.concatenate([text.wanted * len(MARKS) + text.given for text in texts])
    blocks, cells = len(pairs) // BLOCK + 1, len(MARKS) ** 2
    places = np.arange(len(pairs)) * blocks // max(len(pairs), 1) * cells + pairs
    return np.bincount(places, minlength=blocks * cells).reshape(blocks, len(MARKS), len(MARKS))


def measures(counts: Confusions) -> dict[str, Float[np.ndarray, "*samples"]]:
    """Overall figures pool the three marks. A boundary is a period or a question mark."""
    hits = np.diagonal(counts, axis1=-2, axis2=-1)
    wanted, given = counts.sum(axis=-1), counts.sum(axis=-2)
    found = {}
    for prefix, marks in {
        "": slice(1, None),
        **{f"{NAMES[n]}_": slice(n, n + 1) for n in (1, 2, 3)},
    }.items():
        hit, want, give = (own[..., marks].sum(axis=-1) for own in (hits, wanted, given))
        found[f"{prefix}precision"] = hit / np.maximum(give, 1)
        found[f"{prefix}recall"] = hit / np.maximum(want, 1)
        found[f"{prefix}f1"] = 2 * hit / np.maximum(want + give, 1)
    misses = counts[..., PERIOD:, :PERIOD].sum(axis=(-2, -1))
    false_alarms = counts[..., :PERIOD, PERIOD:].sum(axis=(-2, -1))
    boundaries = np.maximum(wanted[..., PERIOD:].sum(axis=-1), 1)
    return found | {"boundary_error": (misses + false_alarms) / boundaries}


def _counts(labels: Labels) -> Int[np.ndarray, " marks"]:
    return np.bincount(labels, minlength=len(MARKS))
