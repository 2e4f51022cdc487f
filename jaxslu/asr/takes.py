"""Takes of a row: copies that differ only in the recording, or the simulation, behind `asr`."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

from jaxslu.asr.audio import SUFFIXES, find_audio
from jaxslu.asr.confusions import Pair
from jaxslu.asr.recognisers import Recogniser
from jaxslu.asr.round_trip import Recording, Speech, recognise
from jaxslu.asr.simulator import Simulator
from jaxslu.data import Corpus, Example
from jaxslu.data.corpus import some
from jaxslu.errors import UserError
from jaxslu.text import Normaliser

logger = logging.getLogger(__name__)


class Take(NamedTuple):
    number: int  # Of the row in its corpus.
    row: Example
    recording: Recording | None = None


def takes_of(rows: Sequence[Example]) -> list[Take]:
    return [Take(number, row) for number, row in enumerate(rows)]


def recorded(takes: Sequence[Take], folder: Path) -> list[Take]:
    """Gives each take the audio file whose stem is its row's id, if there is one."""
    files = find_audio(folder)
    takes = [take._replace(recording=files.get(take.row.id or "")) for take in takes]
    silent = [take.row.source for take in takes if take.recording is None]
    if len(silent) == len(takes):
        raise UserError(
            f"no audio file in {folder} is named after a row's id: a row with the id u1 needs"
            f" u1.wav (or {', '.join(SUFFIXES[1:])})"
        )
    if silent:
        logger.warning("Rows without audio, left as they are: %s", some(silent))
    if spare := sorted(files.keys() - {take.row.id for take in takes}):
        logger.warning("Audio files that match no row: %s", some(spare))
    return takes


def spoken(takes: Sequence[Take], voices: Sequence[str]) -> list[Take]:
    """A take for each row and voice."""
    return [
        Take(number, copy, Speech(row.text, voice))
        for number, row, _ in takes
        for voice, copy in _copies(row, list(dict.fromkeys(voices)))
    ]


def heard(takes: Sequence[Take], recogniser: Recogniser, journal: Path, workers: int) -> list[Take]:
    """Gives each take that has a recording its n-best list."""
    recordings = [take.recording for take in takes if take.recording]
    lists = map(tuple, recognise(recordings, recogniser, journal, workers))
    return [
        Take(number, row._replace(asr=next(lists), simulated=False) if recording else row)
        for number, row, recording in takes
    ]


def simulated(
    takes: Sequence[Take], simulator: Simulator, normaliser: Normaliser, variants: int, seed: int
) -> Iterator[Take]:
    """Each row has a seed of its own, so that the shards of a corpus add up to the whole."""
    for number, row, _ in takes:
        words, rng = normaliser.forms(row.text), Random(f"{seed}/{number}")
        for _, copy in _copies(row, [str(variant) for variant in range(variants)]):
            hypothesis = " ".join(simulator.corrupt(words, rng))
            yield Take(number, copy._replace(asr=(hypothesis,), simulated=True))


def training_rows(corpus: Corpus) -> list[Example]:
    """What a simulator may learn from: its errors must not carry test data into training."""
    return corpus.by_split().get("train", corpus.examples)


def real_pairs(rows: Sequence[Example], normaliser: Normaliser) -> list[Pair]:
    """The words of each transcript and of its best hypothesis, unless that was simulated."""
    return [
        (normaliser.forms(row.text), normaliser.forms(row.asr[0]))
        for row in rows
        if row.asr and not row.simulated
    ]


def _copies(row: Example, names: Sequence[str]) -> Iterator[tuple[str, Example]]:
    """Ids stay unique. The group stays shared, as it is the row's own or else its text."""
    for name in names:
        yield name, row._replace(id=f"{row.id}-{name}") if row.id and len(names) > 1 else row
