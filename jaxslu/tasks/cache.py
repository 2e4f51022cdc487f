"""Prepared data on disk, found again by its content.

It is pickled. The folder is its owner's alone, and lies beside their compiled programs.
"""

import functools
import hashlib
import itertools
import json
import logging
import logging.handlers
import pickle
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from jaxslu.caches import cache_folder

log = logging.getLogger("jaxslu")

MAPPED_BYTES = 1 << 20  # A larger array is mapped into memory, so that opening takes no time.
_VALUE, _LOG = "value.pickle", "log.json"
_told: set[Path] = set()  # A sweep's members share their data, and its warnings are said once.


def digest(value: Any) -> str:
    """A stable hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def cached[T](key: Any, make: Callable[[], T]) -> T:
    """What `make` gave for this key: now, or in a run whose log is then repeated."""
    root = cache_folder("prepared")
    folder = root / digest([key, _source_digest(), log.getEffectiveLevel()])
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir=root) as scratch:
            draft = Path(scratch) / "draft"
            draft.mkdir()
            _write(make, draft)
            try:
                draft.rename(folder)
            except OSError:
                if not folder.exists():  # Otherwise another process was quicker.
                    raise
    elif folder not in _told:
        for level, message in json.loads((folder / _LOG).read_text()):
            log.log(level, message)
    _told.add(folder)
    return _read(folder)


def _write(make: Callable[[], object], folder: Path) -> None:
    kept, numbers = logging.handlers.BufferingHandler(sys.maxsize), itertools.count()

    def stays_inside(buffer: pickle.PickleBuffer) -> bool:
        if not (is_small := buffer.raw().nbytes < MAPPED_BYTES):
            (folder / str(next(numbers))).write_bytes(buffer.raw())
        return is_small

    # Any handler at all turns off the one that Python falls back on.
    added = [kept] if log.hasHandlers() or not logging.lastResort else [kept, logging.lastResort]
    log.handlers = [*log.handlers, *added]
    try:
        (folder / _VALUE).write_bytes(pickle.dumps(make(), 5, buffer_callback=stays_inside))
    finally:
        log.handlers = [handler for handler in log.handlers if handler not in added]
    (folder / _LOG).write_text(json.dumps([(r.levelno, r.getMessage()) for r in kept.buffer]))


@functools.lru_cache(maxsize=1)  # A model and its baseline share one copy.
def _read(folder: Path) -> Any:
    arrays = (np.memmap(folder / str(number), mode="r") for number in itertools.count())
    return pickle.loads((folder / _VALUE).read_bytes(), buffers=arrays)


@functools.cache
def _source_digest() -> str:
    """Any change to the code may change what it prepares, and nobody has to remember to say so."""
    files = sorted(Path(__file__).parent.parent.rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
