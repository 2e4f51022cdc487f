"""The rules of the BIO and BIOES tagging schemes, as scores to add to a CRF's own."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Constraints(NamedTuple):
    """float32 arrays of 0 where permitted and `-inf` where forbidden."""

    transitions: np.ndarray  # [from, to]
    start: np.ndarray  # [tags]
    end: np.ndarray  # [tags]


def bio_constraints(tag_names: Sequence[str]) -> Constraints:
    """`I-x` comes only after `B-x` or `I-x`. Names are `O`, `B-x` and `I-x`, in any order."""
    roles, same_type = _parse(tag_names, "BI")
    continues = roles == "I"
    return _as_scores(same_type | ~continues[None], ~continues, np.ones_like(continues))


def bioes_constraints(tag_names: Sequence[str]) -> Constraints:
    """A span is `S-x`, or `B-x`, any number of `I-x`, and `E-x`. Other steps are `O`."""
    roles, same_type = _parse(tag_names, "BIES")
    is_open, continues = np.isin(roles, ["B", "I"]), np.isin(roles, ["I", "E"])
    moves = np.where(is_open[:, None], same_type & continues[None], ~continues[None])
    return _as_scores(moves, ~continues, ~is_open)


def _parse(tag_names: Sequence[str], prefixes: str) -> tuple[np.ndarray, np.ndarray]:
    """Each tag's prefix, and which pairs of tags have the same type."""
    for name in tag_names:
        if name != "O" and not (len(name) > 2 and name[0] in prefixes and name[1] == "-"):
            forms = ", ".join(f"{prefix}-type" for prefix in prefixes)
            raise ValueError(f"the tag {name!r} is none of O, {forms}")
    types = np.array([name[2:] for name in tag_names], str)
    return np.array([name[0] for name in tag_names], str), types[:, None] == types[None]


def _as_scores(*permitted: np.ndarray) -> Constraints:
    return Constraints(*(np.where(part, 0, -np.inf).astype(np.float32) for part in permitted))
