"""Writes docs/api.md from the docstrings: python -m tools.api_page"""

import inspect
import itertools
import pkgutil
import re
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs/api.md"
HEAD = "# API\n\n`python -m tools.api_page` makes this page. [The CRF](crf.md) has its own.\n"
SECTIONS = {
    "jaxslu": "load",
    "jaxslu.slu.model": "Model Model.predict Model.warm_up",
    "jaxslu.slu.predictions": "Prediction PredictedSlot Reading",
    "jaxslu.punctuation.model": "Model.predict Prediction",
    "jaxslu.extraction.model": "Model.predict",
    "jaxslu.data": "read_examples read_corpus write_examples write_corpus",
    "jaxslu.registry": "register",
    "jaxslu.encoders": "register",
    "jaxslu.asr": "pseudo_label",
    "jaxslu.text": "Normaliser.words Normaliser.forms Normaliser.cased align wer tags_to_spans "
    "spans_to_tags word_range read_marked transfer OffsetMap.span",
}
_FIELD = re.compile(r"^    (\w+): [^#\n]*(?:# (.*))?$", re.MULTILINE)


def entry(module: str, name: str) -> str:
    """A function's arguments or a class's commented fields, and its docstring less any example."""
    thing = pkgutil.resolve_name(f"{module}:{name}")
    text = inspect.cleandoc(thing.__doc__ or "").partition(">>>")[0]
    summary, _, arguments = text.partition("Args:")
    notes = re.findall(r"^  (\w+): (.*)", arguments, re.MULTILINE)
    if inspect.isclass(thing):
        notes = _FIELD.findall(inspect.getsource(thing))
        summary = "" if summary.startswith(f"{name}(") else summary  # A dataclass's own.
        name += f"({', '.join(field for field, _ in notes)})" if notes else ""
    else:
        signature = inspect.signature(thing)
        own = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
        name += str(inspect.Signature([p for p in own if p.name != "self"]))
    lines = [f"- `{name}` {' '.join(summary.split())}".rstrip()]
    return "\n".join(lines + [f"  - `{key}`: {note}" for key, note in notes if note])


def page() -> str:
    sections = (
        [f"## `{module}`\n", *(entry(module, name) for name in names.split()), ""]
        for module, names in SECTIONS.items()
    )
    return "\n".join([HEAD, *itertools.chain.from_iterable(sections)])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
