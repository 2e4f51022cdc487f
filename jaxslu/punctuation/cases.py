"""For the report: which marks are taken for which, and excerpts."""

from collections.abc import Sequence

import numpy as np

from jaxslu.punctuation.comparing import Compared
from jaxslu.punctuation.labels import MARKS, NAMES
from jaxslu.report.blocks import Block, Case, Cases, Line, Table, Token

EXCERPTS, EXCERPT_WORDS = 8, 40


def details(texts: Sequence[tuple[list[str], Compared]], view: str) -> list[Block]:
    """Each text is a system's words, with their labels."""
    counts = np.sum([compared.confusions() for _, compared in texts], axis=0)
    rows = [[name, *(f"{n:,}" for n in counts[at])] for at, name in enumerate(NAMES)]
    header = ["Reference", *(f"Predicted {name}" for name in NAMES)]
    forms, compared = max(texts, key=lambda text: len(text[0]))
    starts = range(0, len(forms), EXCERPT_WORDS)
    chosen = starts[:: max(len(starts) // EXCERPTS, 1)][:EXCERPTS]
    excerpts = [_excerpt(forms, compared, start) for start in chosen]
    return [Table(f"Marks on {view}", header, rows), Cases(f"Some excerpts of {view}", excerpts)]


def _excerpt(forms: list[str], text: Compared, start: int) -> Case:
    places = range(start, min(start + EXCERPT_WORDS, len(forms)))
    wanted = [Token(forms[at] + MARKS[text.wanted[at]]) for at in places]
    given = [
        Token(forms[at] + MARKS[text.given[at]], bool(text.given[at] != text.wanted[at]))
        for at in places
    ]
    return [Line("Reference", [(wanted, None)], None), Line("Model", [(given, None)], None)]
