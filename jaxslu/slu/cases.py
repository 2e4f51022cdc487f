"""Example utterances for the report, with the recogniser's errors marked."""

import random
from collections.abc import Sequence

from jaxslu.asr.pseudo_labels import survivors
from jaxslu.report import Case, Cases, Line, Token
from jaxslu.slu.scores import Mark
from jaxslu.text import Span

SHOWN = 10


def changed_cases(system: Sequence[Mark], baseline: Sequence[Mark], rows_name: str) -> list[Cases]:
    pairs = [{"baseline": old, "model": new} for old, new in zip(baseline, system, strict=True)]
    fixed = [p for p in pairs if p["model"].is_right and not p["baseline"].is_right]
    broken = [p for p in pairs if p["baseline"].is_right and not p["model"].is_right]
    return [_sample("Fixed", fixed, rows_name), _sample("Broken", broken, rows_name)]


def wrong_cases(system: Sequence[Mark], rows_name: str) -> Cases:
    return _sample("Wrong", [{"model": m} for m in system if not m.is_right], rows_name)


def _sample(title: str, rows: list[dict[str, Mark]], rows_name: str) -> Cases:
    shown = random.Random(0).sample(rows, min(len(rows), SHOWN))
    notes = [
        f"{len(shown)} drawn at random. Underlined: what the recogniser lost or made up. "
        "A tick: the intent is right, and so is every slot that was heard whole."
    ]
    return Cases(f"{title}: {len(rows):,} {rows_name}", list(map(_case, shown)), notes * bool(rows))


def _case(marks: dict[str, Mark]) -> Case:
    reference = marks["model"].reference
    heard = [word.form for word in reference.words]
    sources = survivors(reference.said, heard)
    said = [Token(word, at not in sources) for at, word in enumerate(reference.said)]
    tokens = [Token(word, at < 0) for word, at in zip(heard, sources, strict=True)]
    return [
        Line("said", _runs(said, reference.said_spans), reference.example.intent),
        *(
            Line(name, _runs(tokens, m.spans), m.answer.intent, m.is_right)
            for name, m in marks.items()
        ),
    ]


def _runs(tokens: list[Token], spans: list[Span]) -> list[tuple[list[Token], str | None]]:
    runs: list[tuple[list[Token], str | None]] = []
    done = 0
    for start, end, label in spans:
        runs += [(tokens[done:start], None), (tokens[max(start, done) : end], label)]
        done = max(done, end)
    return [run for run in [*runs, (tokens[done:], None)] if run[0]]
