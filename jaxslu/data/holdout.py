"""Chooses dev rows from the training rows."""

import collections
import hashlib
from collections.abc import Sequence

import numpy as np
from jaxtyping import Float, Int

from jaxslu.data.example import Row
from jaxslu.errors import UserError
from jaxslu.text import Normaliser

MAX_DEV_ROWS = 5000


def group_of(row: Row, normaliser: Normaliser) -> str:
    """Rows of one group stay together in splits and in bootstrap samples."""
    return row.group or " ".join(normaliser.forms(row.text))


def hold_out[R: Row](
    examples: Sequence[R], share: float, normaliser: Normaliser
) -> tuple[list[R], list[R]]:
    """Training and dev rows. Whole groups are taken, about `share` of each intent's rows.

    The choice rests on a hash of each group, so no seed changes it.
    """
    if not 0 < share < 1:
        raise UserError(f"data.dev_share is {share}; it must lie between 0 and 1")
    intents, hashes = _intents_and_groups(examples, normaliser)
    rows = np.lexsort((intents, hashes))  # Each group's rows side by side.
    _, starts, sizes = np.unique(hashes[rows], return_index=True, return_counts=True)

    wanted = min(max(round(share * len(examples)), 1), MAX_DEV_ROWS)
    left, dev = np.bincount(intents), set[int]()
    for group in np.argsort(_turns(intents[rows[starts]], sizes), kind="stable"):
        members = rows[starts[group] : starts[group] + sizes[group]]
        taken = collections.Counter(intents[members].tolist())
        if len(dev) + len(members) <= MAX_DEV_ROWS and all(left[i] > n for i, n in taken.items()):
            left[list(taken)] -= list(taken.values())
            dev.update(members.tolist())
            if len(dev) >= wanted:
                break
    if not dev:
        raise UserError(
            f"no dev rows can be held out of {len(examples):,} training rows: that takes two "
            "different texts (or groups), with one intent if they have any; add rows, or name a "
            "dev file with data.dev"
        )
    return [e for i, e in enumerate(examples) if i not in dev], [examples[i] for i in sorted(dev)]


def fold_numbers(
    examples: Sequence[Row], count: int, normaliser: Normaliser
) -> Int[np.ndarray, " rows"]:
    """Deals each intent's groups round the folds. An intent's only group gets -1, for none."""
    intents, hashes = _intents_and_groups(examples, normaliser)
    _, firsts, groups = np.unique(hashes, return_index=True, return_inverse=True)
    owners = intents[firsts]
    places = np.argsort(np.argsort(owners, kind="stable")) % count
    for intent in np.unique(intents):
        if len({*places[own := groups[intents == intent]]}) == 1:
            places[own[0]] = -1  # Or that fold's model would never have met the intent.
    return places[groups]


def _intents_and_groups(examples: Sequence[Row], normaliser: Normaliser) -> tuple[np.ndarray, ...]:
    codes: dict[str | None, int] = {}
    intents = np.array([codes.setdefault(getattr(e, "intent", None), len(codes)) for e in examples])
    return intents, np.fromiter((_hash(group_of(e, normaliser)) for e in examples), np.int64)


def _hash(group: str) -> int:
    return int.from_bytes(hashlib.blake2b(group.encode(), digest_size=8).digest(), signed=True)


def _turns(
    intents: Int[np.ndarray, " groups"], sizes: Int[np.ndarray, " groups"]
) -> Float[np.ndarray, " groups"]:
    """How far through its intent's rows the middle of each group lies, from 0 to 1.

    Taking groups in this order keeps every intent at the same share, wherever it stops.
    """
    order = np.argsort(intents, kind="stable")
    totals = np.bincount(intents, weights=sizes)
    before = np.cumsum(totals) - totals
    middles = np.empty(len(sizes))
    middles[order] = np.cumsum(sizes[order]) - sizes[order] / 2
    return (middles - before[intents]) / totals[intents]
