"""What a caller may ask of a prediction, checked against the model."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from jaxtyping import Int

from jaxslu.data.labels import intent_label
from jaxslu.errors import UserError

MOST_READINGS = 100


class Options(NamedTuple):
    top_k: int | None
    intents: Int[np.ndarray, " candidates"]  # The numbers of those to choose from.
    restrict_slots: bool
    threshold: float


def checked_options(
    known: list[str],
    top_k: int | None = None,
    intents: Iterable[str] | None = None,
    restrict_slots: bool = False,
    threshold: float = 0.0,
) -> Options:
    """`known` are the model's intents."""
    if top_k is not None and not 1 <= top_k <= MOST_READINGS:
        raise UserError(f"top_k is {top_k}; ask for 1 to {MOST_READINGS} readings")
    if not 0 <= threshold <= 1:
        raise UserError(f"threshold is {threshold}; give a probability, from 0 to 1")
    if not known and (intents is not None or restrict_slots or threshold):
        raise UserError(
            "the model has slots but no intents; leave out intents, restrict_slots and threshold"
        )
    numbers = np.arange(len(known)) if intents is None else _numbers(intents, known)
    return Options(top_k, numbers, restrict_slots, threshold)


def _numbers(names: Iterable[str], known: list[str]) -> Int[np.ndarray, " candidates"]:
    if isinstance(names, str):
        raise TypeError("intents takes a list of names: write intents=[name]")
    wanted = {intent_label(name) or "" for name in names}
    if (unknown := wanted - {*known}) or not wanted:
        fault = f"the model has no intent {min(unknown)!r}" if unknown else "intents is empty"
        raise UserError(f"{fault}; choose from {', '.join(known)}")
    return np.flatnonzero([name in wanted for name in known])
