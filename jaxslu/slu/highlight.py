"""A prediction for someone at a terminal, with its slots marked in the text."""

from collections.abc import Sequence

from jaxslu.report.terminal import printable
from jaxslu.slu.predictions import PredictedSlot, Prediction

_BOLD, _FAINT, _CYAN = "1", "2", "1;36"


def highlight(prediction: Prediction, colour: bool) -> str:
    """A line for the prediction, and an indented one for each of its readings."""

    def paint(text: str, style: str) -> str:
        return f"\x1b[{style}m{printable(text)}\x1b[0m" if colour else printable(text)

    def line(intent: str | None, number: float | None, slots: Sequence[PredictedSlot]) -> str:
        parts, done, text = [], 0, prediction.text
        if number is not None:
            name = intent or ("(rejected)" if prediction.confidence is not None else "")
            parts += [paint(name, _BOLD), paint(f" {number:.2f}  ", _FAINT)]
        for slot in slots:
            resolved = f" = {slot.resolved}" if slot.resolved else ""
            parts += [
                printable(text[done : slot.start]),
                paint(f"[{slot.type} : ", _FAINT),
                paint(slot.value, _CYAN),
                paint(f"{resolved} ({slot.confidence:.2f})]", _FAINT),
            ]
            done = slot.end
        return "".join([*parts, printable(text[done:]), "\n"])

    readings = prediction.readings or ()
    first = line(prediction.intent, prediction.confidence, prediction.slots)
    if prediction.out_of_scope:
        first = paint("(out of scope) ", _FAINT) + first
    return first + "".join(f"  {line(r.intent, r.probability, r.slots)}" for r in readings)
