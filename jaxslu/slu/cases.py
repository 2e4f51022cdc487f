"""Example utterances for the report, with the recogniser's errors marked."""

import random
from collections.abc import Mapping, Sequence

from jaxslu.asr.pseudo_labels import survivors
from jaxslu.data import Example
from jaxslu.report.blocks import Case, Cases, Line, Token
from jaxslu.slu.predictions import Prediction
from jaxslu.slu.references import reference_of, spans_of
from jaxslu.text import Normaliser, Span

SHOWN = 10
# By the number of models, whether each is right: a baseline comes before its rival.
_KINDS = {1: {"Wrong": [False]}, 2: {"Fixed": [False, True], "Broken": [True, False]}}
_KEY = (
    "Underlined: what the recogniser lost or made up. "
    "A tick: the intent is right, and so is every slot that was heard whole."
)


Shown = tuple[Example, Prediction, bool]  # A row, its answer, and whether that is right.


def cases(models: Mapping[str, Sequence[Shown]], view: str, normaliser: Normaliser) -> list[Cases]:
    found = []
    for title, wanted in _KINDS[len(models)].items():
        rows = zip(*models.values(), strict=True)
        alike = [row for row in rows if [is_right for *_, is_right in row] == wanted]
        drawn = random.Random(0).sample(alike, min(len(alike), SHOWN))
        shown = [_case(dict(zip(models, row, strict=True)), normaliser) for row in drawn]
        notes = [f"{len(shown)} drawn at random. {_KEY}"] if shown else []
        found.append(Cases(f"{title}: {len(alike):,} {view}", shown, notes))
    return found


def _case(models: Mapping[str, Shown], normaliser: Normaliser) -> Case:
    row, answer, _ = models["model"]
    transcript, words = reference_of(row, row.text, normaliser), normaliser.words(answer.text)
    said, heard = ([word.form for word in own] for own in (transcript.words, words))
    sources = survivors(said, heard)
    spoken = [Token(word, at not in sources) for at, word in enumerate(said)]
    tokens = [Token(word, at < 0) for word, at in zip(heard, sources, strict=True)]
    return [
        Line("said", _runs(spoken, transcript.spans), row.intent),
        *(
            Line(name, _runs(tokens, spans_of(own.slots, words)), own.intent, is_right)
            for name, (_, own, is_right) in models.items()
        ),
    ]


def _runs(tokens: list[Token], spans: list[Span]) -> list[tuple[list[Token], str | None]]:
    runs: list[tuple[list[Token], str | None]] = []
    done = 0
    for start, end, label in spans:
        runs += [(tokens[done:start], None), (tokens[max(start, done) : end], label)]
        done = max(done, end)
    return [run for run in [*runs, (tokens[done:], None)] if run[0]]
