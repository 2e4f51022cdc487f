"""Sequences of any length, stored end to end."""

import numpy as np
from jaxtyping import Int


def offsets_of(lengths: Int[np.ndarray, " rows"]) -> Int[np.ndarray, " rows+1"]:
    """Where each sequence starts, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def pad_rows(
    values: Int[np.ndarray, " total"],
    starts: Int[np.ndarray, " rows"],
    lengths: Int[np.ndarray, " rows"],
    width: int,
) -> Int[np.ndarray, "rows width"]:
    """The sequences at `starts`, one a row, padded with zeros."""
    steps = np.arange(width)
    filled = steps < lengths[:, None]
    rows = np.zeros(filled.shape, np.int32)
    rows[filled] = values[(starts[:, None] + steps)[filled]]
    return rows
