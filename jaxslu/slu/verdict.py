"""Is a model more robust than its baseline? A paired bootstrap over groups says."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from jaxslu.report.bootstrap import resampled_sums
from jaxslu.report.verdict import Gain, gain, is_below, robustness
from jaxslu.slu.scores import Counts, Mark, count_table

METRICS = ("intent_accuracy", "slot_f1", "slot_value_f1", "frame_accuracy")
HEADS = {"intent": "intent_accuracy", "slots": "slot_f1"}


def gains(system: Sequence[Mark], baseline: Sequence[Mark]) -> dict[str, Gain]:
    """Both models' marks on the same rows, to each metric's gain."""
    table = np.hstack([count_table(system), count_table(baseline)])
    sums = resampled_sums(table, [m.reference.group for m in system])
    new, old = (Counts(*half) for half in np.split(sums.T, 2))
    return {name: gain(getattr(new, name) - getattr(old, name)) for name in METRICS}


def is_loss(change: Gain, view: str, margin: float) -> bool:
    """A fall of more than the margin or, on hypotheses, any fall that is beyond doubt."""
    return round(change["gain"], 9) < -margin or (view != "transcript" and is_below(change, 0))


def judge(
    head: str, by_view: Mapping[str, dict[str, Gain]], margin: float, simulated: bool
) -> dict[str, Any]:
    """The verdict on one head, with the gains that it rests on."""
    evidence = {view: found[HEADS[head]] for view, found in by_view.items() if view != "nbest"}
    if head == "slots" and "asr" in by_view:
        evidence["asr_value"] = by_view["asr"]["slot_value_f1"]
    clean, heard, values = (evidence.get(name) for name in ("transcript", "asr", "asr_value"))
    vetoed = values is not None and values["gain"] < 0
    return {"verdict": robustness(clean, heard, margin, simulated, vetoed), **evidence}
