"""The criterion for every task: better on hypotheses, and no worse on transcripts."""

from typing import NamedTuple

from jaxslu.tasks.bootstrap import Estimate
from jaxslu.tasks.records import Json
from jaxslu.tasks.tally import LabelCounts

LEAST_LOST = 5  # Fewer rows of a label may all be lost by chance.


class Verdict(NamedTuple):
    """On one head, from the model's gains over its baseline."""

    transcript: Estimate
    asr: Estimate | None
    asr_value: Estimate | None  # The gain in the head's `veto`.
    margin: float  # What the model may lose on transcripts.
    simulated: bool

    def __str__(self) -> str:
        clean, heard = self.transcript, None if self.simulated else self.asr
        if clean.is_below(-self.margin) or (heard and heard.is_below(0)):
            return "not more robust"
        if not heard:
            return "needs real hypotheses"
        if None in (heard.low, clean.low):
            return "needs more rows"
        is_vetoed = self.asr_value and self.asr_value.value < 0
        if heard.is_above(0) and clean.is_above(-self.margin) and not is_vetoed:
            return "more robust"
        return "too close to tell"

    def to_json(self) -> Json:
        return {"verdict": str(self)} | {
            name: {"gain": gain.value, "low": gain.low, "high": gain.high}
            for name, gain in self._asdict().items()
            if isinstance(gain, Estimate)
        }


def is_loss(gain: Estimate, margin: float) -> bool:
    """A fall of more than the margin, which the choice of rows cannot explain.

    Two seeds differ by more than a point on a small set, and by more than nothing on a large one.
    """
    return round(gain.value, 9) < -margin and (gain.high is None or gain.is_below(0))


def is_lost(now: LabelCounts, before: LabelCounts) -> bool:
    """A label that was mostly found, and now never is. One among many hardly moves a score."""
    return not now.hits and before.hits >= max(LEAST_LOST, before.wanted / 2)
