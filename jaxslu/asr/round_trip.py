"""Runs a recogniser over audio files or spoken text: in parallel, with progress, resumably."""

import hashlib
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from jaxslu.asr.audio import read_audio
from jaxslu.asr.journal import Journal
from jaxslu.asr.recognisers import Hear, Recogniser
from jaxslu.asr.voices import speak
from jaxslu.errors import UserError


class Speech(NamedTuple):
    """Text for flite to say."""

    text: str
    voice: str


Recording = Path | Speech


def recognise(
    recordings: Sequence[Recording], recogniser: Recogniser, journal_path: Path, workers: int = 1
) -> list[list[str]]:
    """The n-best list of each recording, which no order or number of workers changes.

    What the journal already holds for the same recording and recogniser is not heard again.
    """
    journal = Journal(journal_path)
    keys = [_key(recording, recogniser) for recording in recordings]
    distinct = dict(zip(keys, recordings, strict=True))
    left = {key: recording for key, recording in distinct.items() if key not in journal.entries}
    results = _hear_all(left, recogniser, min(workers, len(left)))
    done = len(distinct) - len(left)
    for key, hypotheses in tqdm(results, total=len(distinct), initial=done, unit="recording"):
        journal.add(key, hypotheses)
    return [journal.entries[key] for key in keys]


def _key(recording: Recording, recogniser: Recogniser) -> str:
    identity: object = recording
    if isinstance(recording, Path):
        status = recording.stat()
        identity = (str(recording.resolve()), status.st_size, status.st_mtime_ns)
    return hashlib.blake2b(ascii((identity, recogniser)).encode(), digest_size=16).hexdigest()


def _hear_all(
    recordings: dict[str, Recording], recogniser: Recogniser, workers: int
) -> Iterator[tuple[str, list[str]]]:
    if workers <= 1:
        yield from ((key, _hear(each, recogniser)) for key, each in recordings.items())
        return
    # A forked worker could inherit the locks of a caller's threads, such as JAX's.
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(workers, context, _start_worker, (workers,))
    try:
        keys = {pool.submit(_hear, each, recogniser): key for key, each in recordings.items()}
        for future in as_completed(keys):
            yield keys[future], future.result()
    except BrokenProcessPool:
        raise UserError(
            "a worker died, perhaps for lack of memory; the same command with fewer --workers"
            " goes on from here"
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(workers: int) -> None:
    os.environ["OMP_NUM_THREADS"] = str(max((os.process_cpu_count() or 1) // workers, 1))
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """After `kill -9`, a pool's workers would otherwise wait for work for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@lru_cache(maxsize=1)
def _loaded(recogniser: Recogniser) -> Hear:
    return recogniser.load()


def _hear(recording: Recording, recogniser: Recogniser) -> list[str]:
    hear = _loaded(recogniser)
    try:
        samples = speak(*recording) if isinstance(recording, Speech) else read_audio(recording)
        return hear(samples) if len(samples) else [""]
    except UserError as error:
        name = f"speaking {recording.text[:60]!r}" if isinstance(recording, Speech) else recording
        raise UserError(f"{name}: {error}") from None
