"""Is a model more robust than its baseline? A paired bootstrap over groups says."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from jaxtyping import Float

from jaxslu.slu.scores import Counts, Mark, count_table

SAMPLES = 2000
METRICS = ("intent_accuracy", "slot_f1", "slot_value_f1", "frame_accuracy")
HEADS = {"intent": "intent_accuracy", "slots": "slot_f1"}

Gain = dict[str, float]  # "gain", and "low" and "high", the ends of its 95% interval.


def gains(system: Sequence[Mark], baseline: Sequence[Mark]) -> dict[str, Gain]:
    """Both models' marks on the same rows, to each metric's gain."""
    _, groups = np.unique([m.reference.group for m in system], return_inverse=True)
    table = np.hstack([count_table(system), count_table(baseline)])
    sums = np.stack([np.bincount(groups, column) for column in table.T], axis=1)
    rng, size = np.random.default_rng(0), len(sums)
    drawn = [np.bincount(rng.integers(size, size=size), None, size) @ sums for _ in range(SAMPLES)]
    intervals = {
        name: np.quantile(_gain(np.array(drawn), name), [0.025, 0.975]) for name in METRICS
    }
    return {
        name: {"gain": float(_gain(sums.sum(axis=0), name)), "low": float(low), "high": float(high)}
        for name, (low, high) in intervals.items()
    }


def _gain(sums: Float[np.ndarray, "*samples counts"], name: str) -> Float[np.ndarray, "*samples"]:
    system, baseline = (Counts(*half) for half in np.split(sums.T, 2))
    return getattr(system, name) - getattr(baseline, name)


def judge(
    head: str, by_view: Mapping[str, dict[str, Gain]], margin: float, simulated: bool
) -> dict[str, Any]:
    """The verdict on one head, with the gains that it rests on."""
    evidence = {view: found[HEADS[head]] for view, found in by_view.items()}
    if head == "slots" and "asr" in by_view:
        evidence["asr_value"] = by_view["asr"]["slot_value_f1"]
    clean, heard, values = (evidence.get(name) for name in ("transcript", "asr", "asr_value"))
    if (clean and clean["high"] < -margin) or (heard and heard["high"] < 0 and not simulated):
        verdict = "not more robust"
    elif not heard or simulated:
        verdict = "needs real hypotheses"
    elif clean and heard["low"] > 0 and clean["low"] > -margin and (values or heard)["gain"] >= 0:
        verdict = "more robust"
    else:
        verdict = "too close to tell"
    return {"verdict": verdict, **evidence}
