"""Takes of a row: copies that differ only in the recording, or the simulation, behind `asr`."""

import logging
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from random import Random
from typing import NamedTuple

from jaxslu.asr import utterances
from jaxslu.asr.audio import SUFFIXES, find_audio
from jaxslu.asr.recognisers import Recogniser
from jaxslu.asr.round_trip import Recording, Speech, recognise
from jaxslu.asr.simulator import Simulator
from jaxslu.data import recognisers
from jaxslu.data.example import Row
from jaxslu.data.joins import by_name
from jaxslu.data.notes import some
from jaxslu.errors import UserError
from jaxslu.text import Normaliser

logger = logging.getLogger(__name__)


class Take[R: Row](NamedTuple):
    number: int  # Of the row in its corpus.
    row: R
    recordings: Sequence[Recording] = ()  # Its parts, in order.


def takes_of[R: Row](rows: Sequence[R]) -> list[Take[R]]:
    return [Take(number, row) for number, row in enumerate(rows)]


def recorded[R: Row](takes: Sequence[Take[R]], folder: Path) -> list[Take[R]]:
    """Gives each take the audio file that its row's id names, if there is one."""
    # Whatever its format, a file is matched by its name as a WAV.
    names = {file: file.relative_to(folder).with_suffix(".wav") for file in find_audio(folder)}
    files = [recognisers.Recording(name.as_posix(), (), str(file)) for file, name in names.items()]
    ids = list(dict.fromkeys(take.row.id for take in takes if take.row.id))
    partners, spare = by_name(ids, [(id_, id_) for id_ in ids], files)
    found = dict(zip(ids, ([Path(file.source) for file in own] for own in partners), strict=True))
    takes = [take._replace(recordings=found.get(take.row.id or "", ())) for take in takes]
    silent = [take.row.source for take in takes if not take.recordings]
    if len(silent) == len(takes):
        raise UserError(
            f"no audio file in {folder} is named after a row's id: a row with the id u1 needs"
            f" u1.wav (or {', '.join(SUFFIXES[1:])})"
        )
    if silent:
        logger.warning("Rows without audio, left as they are: %s", some(silent))
    if spare:
        logger.warning("Audio files that match no row: %s", some([file.source for file in spare]))
    return takes


def spoken[R: Row](
    takes: Sequence[Take[R]], voices: Sequence[str], normaliser: Normaliser
) -> list[Take[R]]:
    """A take for each row and voice."""
    done = []
    for number, row, _ in takes:
        parts = utterances.as_texts(row.text, normaliser)
        for voice, copy in _copies(row, list(dict.fromkeys(voices))):
            done.append(Take(number, copy, [Speech(part, voice) for part in parts]))
    return done


def heard[R: Row](
    takes: Sequence[Take[R]], recogniser: Recogniser, journal: Path, workers: int
) -> list[Take[R]]:
    """Gives each take that has a recording its n-best list."""
    recordings = [recording for take in takes for recording in take.recordings]
    lists = iter(recognise(recordings, recogniser, journal, workers))
    done, unfinished = [], []
    for number, row, parts in takes:
        segments = list(islice(lists, len(parts)))
        if not all(segments):
            unfinished.append(str(parts[0]) if isinstance(parts[0], Path) else row.source)
        elif segments:
            row = row._replace(asr=tuple(recognisers.join_segments(segments)), simulated=False)
        done.append(Take(number, row))
    if unfinished:
        logger.warning(
            "Rows left as they are, as the recogniser ran out of tokens before their end: %s. "
            "Cut such recordings shorter; on a short one, it was repeating itself.",
            some(unfinished),
        )
    return done


def simulated[R: Row](
    takes: Sequence[Take[R]], simulator: Simulator, normaliser: Normaliser, variants: int, seed: int
) -> Iterator[Take[R]]:
    """Each row has a seed of its own, so that the shards of a corpus add up to the whole."""
    for number, row, _ in takes:
        said, rng = utterances.as_words(row.text, normaliser), Random(f"{seed}/{number}")
        for _, copy in _copies(row, [str(variant) for variant in range(variants)]):
            hypothesis = " ".join(utterances.misheard(said, simulator, rng))
            yield Take(number, copy._replace(asr=(hypothesis,), simulated=True))


def _copies[R: Row](row: R, names: Sequence[str]) -> Iterator[tuple[str, R]]:
    """Ids stay unique. The group stays shared, as it is the row's own or else its text."""
    for name in names:
        yield name, row._replace(id=f"{row.id}-{name}") if row.id and len(names) > 1 else row
