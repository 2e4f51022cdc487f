"""Prepared data on disk, found again by its content."""

import functools
import hashlib
import json
import logging
import logging.handlers
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from jaxslu.caches import cache_folder

log = logging.getLogger("jaxslu")

_LOG = "log.json"
_told: set[Path] = set()  # A sweep's members share their data, and its warnings are said once.


def digest(value: Any) -> str:
    """A stable hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def cached(key: Any, write: Callable[[Path], None]) -> Path:
    """The folder that `write` filled for this key: now, or in a run whose log is then repeated."""
    root = cache_folder("prepared")
    folder = root / digest([key, _source_digest(), log.getEffectiveLevel()])
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir=root) as scratch:
            draft = Path(scratch) / "draft"
            draft.mkdir()
            _write_with_log(write, draft)
            try:
                draft.rename(folder)
            except OSError:
                if not folder.exists():  # Otherwise another process was quicker.
                    raise
    elif folder not in _told:
        for level, message in json.loads((folder / _LOG).read_text()):
            log.log(level, message)
    _told.add(folder)
    return folder


def _write_with_log(write: Callable[[Path], None], folder: Path) -> None:
    kept = logging.handlers.BufferingHandler(sys.maxsize)
    # Any handler at all turns off the one that Python falls back on.
    added = [kept] if log.hasHandlers() or not logging.lastResort else [kept, logging.lastResort]
    log.handlers = [*log.handlers, *added]
    try:
        write(folder)
    finally:
        log.handlers = [handler for handler in log.handlers if handler not in added]
    (folder / _LOG).write_text(json.dumps([(r.levelno, r.getMessage()) for r in kept.buffer]))


@functools.cache
def _source_digest() -> str:
    """Any change to the code may change what it prepares, and nobody has to remember to say so."""
    files = sorted(Path(__file__).parent.parent.rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
