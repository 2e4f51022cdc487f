"""Joins a user's recogniser output to their rows, and checks that the two belong together."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from jaxslu.data import joins
from jaxslu.data.corpus import Rows
from jaxslu.data.example import Row
from jaxslu.data.files import read_lines
from jaxslu.data.formats import table
from jaxslu.data.notes import Notes
from jaxslu.data.recognisers import Recording, name_parts, read_recordings
from jaxslu.errors import DataError
from jaxslu.text import Normaliser, word_errors

_WINDOW = 25  # Rows checked together, so that a shift in one part of a long file shows.


class Outcome(NamedTuple):
    method: str  # How the partners were found.
    lonely: list[Row]  # Rows without a recording.
    unused: list[Recording]  # Recordings without a row.


def attach(corpus: Rows, asr: str, table_path: str | None, normaliser: Normaliser) -> Outcome:
    """Gives the rows of `corpus` the hypotheses at `asr`: one row for each recording."""
    examples = corpus.examples
    keys: list[str | None]
    if table_path:
        method = "transcript"
        keys = [_spoken(example.text, normaliser) for example in examples]
        files = _read_table(table_path, normaliser, corpus)
    else:
        method = "id"
        keys = [example.id for example in examples]
        files = [(key, key) for key in keys if key] + corpus.recordings

    def said(at: int, word: str) -> bool:
        forms = {*normaliser.forms(examples[at].text)} if at < len(examples) else set()
        return forms.issuperset(normaliser.forms(word))

    known = {name for _, file in files for name in (file, name_parts(file)[-1])}
    recordings = read_recordings(asr, known, corpus, said)
    if not recordings:
        raise DataError(f"{asr}: found no hypotheses")
    named = all(recording.id for recording in recordings)
    if files and named:
        joined = joins.by_name(keys, files, recordings)
        if not any(joined.partners):
            raise DataError(
                f"{recordings[0].source}: no recording belongs to a row: one is named "
                f"{recordings[0].id!r}, but rows expect names like {files[0][1]!r}; "
                "pair them in a table of transcript and file, given as --recordings"
            )
    elif table_path:
        raise DataError(f"{asr}: the hypotheses have no ids for --recordings to name; drop it")
    else:
        method, joined = "line", joins.by_line(len(examples), recordings, asr)
    refuse_misaligned(examples, joined, normaliser)

    rows = [joined.rows(index, example) for index, example in enumerate(examples)]
    corpus.splits = [split for split, some in zip(corpus.splits, rows, strict=True) for _ in some]
    corpus.examples = list(itertools.chain.from_iterable(rows))
    corpus.limit_hypotheses()
    lonely = [e for e, found in zip(examples, joined.partners, strict=True) if not found]
    return Outcome(method, lonely, joined.unused)


def _spoken(text: str, normaliser: Normaliser) -> str:
    return " ".join(normaliser.forms(text))


def _read_table(path: str, normaliser: Normaliser, corpus: Notes) -> list[tuple[str, str]]:
    files = []
    for row, source in table.records(read_lines(path), path, ("text", "file", "id"), corpus):
        if not (file := row.get("file", row.get("id"))):
            raise DataError(f"{source}: no file; the table needs the columns transcript and file")
        files.append((_spoken(row.get("text", ""), normaliser), file))
    if not any(text for text, _ in files):
        raise DataError(f"{path}: found no transcripts; it needs the columns transcript and file")
    return files


def refuse_misaligned(
    examples: Sequence[Row], joined: joins.Joined, normaliser: Normaliser
) -> None:
    """Even a poor recogniser's output is nearer to its own transcript than to the next one."""
    rows = [(e, found[0]) for e, found in zip(examples, joined.partners, strict=True) if found]
    if rows and all(own.is_doubtful and own.asr[0] == e.text for e, own in rows):
        raise DataError(f'{rows[0][1].source}: these are the transcripts; call hypotheses "asr"')
    pairs = [(normaliser.forms(e.text), normaliser.forms(own.asr[0]), e, own) for e, own in rows]
    heard = itertools.groupby((pair for pair in pairs if pair[1]), lambda pair: pair[0])
    pairs = [next(same) for _, same in heard]
    for start in range(0, len(pairs), _WINDOW):
        window = pairs[max(min(start, len(pairs) - _WINDOW), 0) : start + _WINDOW]
        words = sum(len(pair[0]) for pair in window)
        errors = _errors(window, 0)
        chance = min(_errors(window, 1), _errors(window, -1)) if len(window) > 1 else words
        neighbours_fit_better = 2 * chance < errors and (errors >= 5 or 2 * errors > words)
        nothing_fits = words >= 10 and 2 * errors > words and errors >= 0.95 * chance
        if neighbours_fit_better or nothing_fits:
            *_, row, own = max(window, key=lambda pair: word_errors(*pair[:2]))
            raise DataError(
                f"{window[0][3].source}: the join is misaligned: {len(window)} rows from here have "
                f"{errors / max(words, 1):.0%} of their words wrong, no better than with their "
                f"neighbours' hypotheses. {row.source} is {row.text!r:.80}, but got "
                f"{own.asr[0]!r:.80}; check the order and the ids"
            )


def _errors(pairs: list[tuple[list[str], list[str], Row, Recording]], shift: int) -> int:
    shifted = pairs[shift:] + pairs[:shift]
    return sum(  # No row is more than wholly wrong, or one loop would outweigh all the others.
        min(word_errors(a[0], b[1]), max(len(a[0]), 1)) for a, b in zip(pairs, shifted, strict=True)
    )
