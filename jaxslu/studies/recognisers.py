"""What each recogniser of a study heard: the user's own outputs, or simulated ones."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from jaxslu.asr import takes, utterances
from jaxslu.data import joins
from jaxslu.data.attach import refuse_misaligned
from jaxslu.data.documents.document import check_length
from jaxslu.data.example import Row
from jaxslu.data.notes import Logged, some
from jaxslu.data.recognisers import Recording, name_parts, read_recordings
from jaxslu.errors import DataError
from jaxslu.text import Normaliser

log = logging.getLogger(__name__)

STUDY_WERS = (0.076, 0.108, 0.177, 0.241)


class Recogniser(NamedTuple):
    name: str
    heard: dict[int, str]  # The best hypothesis, by the number of the row.
    simulated: bool = False


def gather(
    rows: Sequence[Row],
    paths: Sequence[str],
    wers: Sequence[float],
    normaliser: Normaliser,
    seed: int,
) -> tuple[list[int], list[Recogniser]]:
    """The numbers of the rows that every recogniser heard, and the recognisers.

    The first is the transcript itself. Without `wers`, errors are simulated only if no
    hypotheses were given.
    """
    own = {at: row.asr[0] for at, row in enumerate(rows) if row.asr and not row.simulated}
    given: list[Recogniser] = [Recogniser("own hypotheses", own)] if own else []
    stems = [Path(path).stem for path in paths]
    for path, stem in zip(paths, stems, strict=True):
        given += _read(path, stem if stem and stems.count(stem) == 1 else path, rows, normaliser)
    kept: list[int] = [at for at in range(len(rows)) if all(at in each.heard for each in given)]
    if not kept:
        raise DataError("no row was heard by every recogniser; check the ids in the --asr files")
    if left_out := sorted({*range(len(rows))} - {*kept}):
        sources = some([rows[at].source for at in left_out])
        log.warning("Left out the rows that some recogniser did not hear: %s", sources)
    rates: Sequence[float] = wers or (() if given else STUDY_WERS)
    transcript = Recogniser("transcript", {at: rows[at].text for at in kept})
    return kept, [transcript, *given, *(_simulate(rows, wer, normaliser, seed) for wer in rates)]


def _simulate(rows: Sequence[Row], wer: float, normaliser: Normaliser, seed: int) -> Recogniser:
    simulator = utterances.simulator_for(rows, wer, normaliser)
    made = takes.simulated(takes.takes_of(rows), simulator, normaliser, 1, seed)
    heard = {take.number: take.row.asr[0] for take in made}
    return Recogniser(f"simulated {wer:.1%}", heard, simulated=True)


def _read(
    path: str, name: str, rows: Sequence[Row], normaliser: Normaliser
) -> Iterator[Recogniser]:
    ids = {name for row in rows if row.id for name in (row.id, name_parts(row.id)[-1])}
    recordings = read_recordings(path, ids, Logged())
    for recording in recordings:
        check_length(recording.asr[0], recording.source)
    by_id = bool(ids) and all(recording.id for recording in recordings)
    voices = _by_suffix(recordings, ids) if by_id else _by_turn(recordings, len(rows))
    if not voices:
        raise DataError(f"{path}: found no hypothesis for any row; check that the ids agree")
    for voice, own in voices.items():
        if by_id:
            files = [(row.id, row.id) for row in rows if row.id]
            joined = joins.by_name([row.id for row in rows], files, own)
        else:
            joined = joins.by_line(len(rows), own, path)
        refuse_misaligned(rows, joined, normaliser)
        heard = {at: found[0].asr[0] for at, found in enumerate(joined.partners) if found}
        simulated = any(recording.simulated for recording in own)
        yield Recogniser(f"{name} {voice}" if len(voices) > 1 else name, heard, simulated)


def _by_suffix(recordings: list[Recording], ids: set[str]) -> dict[str, list[Recording]]:
    """With several voices, `transcribe` gives the row `u1` the ids `u1-slt`, `u1-awb` and so on."""
    voices: dict[str, list[Recording]] = {}
    spare = []
    for recording in recordings:
        name = recording.id or ""
        name, voice = (name, "") if name_parts(name)[-1] in ids else name.rpartition("-")[::2]
        if name_parts(name)[-1] in ids:
            voices.setdefault(voice, []).append(recording._replace(id=name))
        else:
            spare.append(recording.source)
    if voices and spare:
        log.warning("Hypotheses that belong to no row: %s", some(spare))
    return voices


def _by_turn(recordings: list[Recording], rows: int) -> dict[str, list[Recording]]:
    """Without ids, the voices of a row follow one another."""
    voices, rest = divmod(len(recordings), rows)
    voices = 1 if rest else voices
    return {str(voice + 1): recordings[voice::voices] for voice in range(voices)}
