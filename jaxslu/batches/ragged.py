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
    # Copying whole runs is several times faster than picking each value.
    last = len(values) - width
    ending = np.concatenate([values[max(last, 0) :], np.zeros(width, values.dtype)])
    rows = _runs(values if last > 0 else ending, width)[np.minimum(starts, max(last, 0))]
    is_late = starts > last
    rows[is_late] = _runs(ending, width)[starts[is_late] - max(last, 0)]
    rows *= filled(lengths, width)
    return rows.astype(np.int32, copy=False)


def filled(lengths: Int[np.ndarray, "*rows"], width: int) -> Bool[np.ndarray, "*rows width"]:
    return np.arange(width, dtype=np.int32) < lengths[..., None]


def _runs(values: Int[np.ndarray, " total"], width: int) -> Int[np.ndarray, "starts width"]:
    shape, strides = (len(values) - width + 1, width), (values.itemsize, values.itemsize)
    return np.ndarray(shape, values.dtype, np.ascontiguousarray(values), 0, strides)
