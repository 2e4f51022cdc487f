"""Sequences of any length, stored end to end."""

import numpy as np
from jaxtyping import Bool, Int


def offsets_of(lengths: Int[np.ndarray, " rows"]) -> Int[np.ndarray, " rows+1"]:
    """Where each sequence starts, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def pad_rows(
    values: Int[np.ndarray, " total"],
    starts: Int[np.ndarray, "*rows"],
    lengths: Int[np.ndarray, "*rows"],
    width: int,
) -> Int[np.ndarray, "*rows width"]:
    """The sequences at `starts`, one a row, padded with zeros."""
    last = max(len(values) - width, 0)
    ending = np.concatenate([values[last:], np.zeros(width, values.dtype)])
    rows = _runs(values if last else ending, np.minimum(starts, last), width)
    is_late = starts > last
    rows[is_late] = _runs(ending, starts[is_late] - last, width)
    rows *= filled(lengths, width)
    return rows.astype(np.int32, copy=False)


def filled(lengths: Int[np.ndarray, "*rows"], width: int) -> Bool[np.ndarray, "*rows width"]:
    return np.arange(width, dtype=np.int32) < lengths[..., None]


def _runs(
    values: Int[np.ndarray, " total"], starts: Int[np.ndarray, "*rows"], width: int
) -> Int[np.ndarray, "*rows width"]:
    """Picks each run as one item of many bytes, which is several times faster than by values."""
    count, size = len(values) - width + 1, values.itemsize
    runs = np.ndarray(count, f"V{width * size}", np.ascontiguousarray(values), 0, size)
    return runs[starts[..., None]].view(values.dtype)
